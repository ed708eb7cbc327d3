"""A screen as a picture, for the documentation and for judging a window by eye."""

import functools

from PIL import Image, ImageDraw, ImageFont

from tests.support.screen import Highlight, Screen

# At this size DejaVu Sans Mono's cell is a whole number of pixels, so box-drawing characters join.
_FONT_SIZE = 30
_CELL_WIDTH, _CELL_HEIGHT, _BASELINE = 18, 35, 28
_MARGIN = 18


def draw(screen: Screen) -> Image.Image:
    rows, columns = len(screen.cells), len(screen.cells[0])
    size = (columns * _CELL_WIDTH + 2 * _MARGIN, rows * _CELL_HEIGHT + 2 * _MARGIN)
    image = Image.new("RGB", size, screen.highlight(rows - 1, columns - 1).background)
    canvas = ImageDraw.Draw(image)
    cells = [
        (_MARGIN + column * _CELL_WIDTH, _MARGIN + row * _CELL_HEIGHT, text, screen.highlight(row, column))
        for row, texts in enumerate(screen.cells)
        for column, text in enumerate(texts)
    ]
    # All backgrounds come first, since wide and slanted glyphs reach into the next cell.
    for x, y, _, highlight in cells:
        canvas.rectangle((x, y, x + _CELL_WIDTH - 1, y + _CELL_HEIGHT - 1), highlight.background)
    for x, y, text, highlight in cells:
        _draw_glyph(canvas, x, y, text, highlight)
    return image


def _draw_glyph(canvas: ImageDraw.ImageDraw, x: int, y: int, text: str, highlight: Highlight) -> None:
    is_symbol = text >= "\u2190"  # The slanted faces lack many of these, and the bold one thickens borders.
    font = _font(highlight.bold and not is_symbol, highlight.italic and not is_symbol)
    canvas.text((x, y + _BASELINE), text, highlight.foreground, font, anchor="ls")
    for wanted, height in ((highlight.underline, _BASELINE + 3), (highlight.strikethrough, _BASELINE - 9)):
        if wanted:
            canvas.line((x, y + height, x + _CELL_WIDTH, y + height), highlight.foreground, width=2)


@functools.cache
def _font(bold: bool, italic: bool) -> ImageFont.FreeTypeFont:
    style = "Bold" * bold + "Oblique" * italic
    name = f"DejaVuSansMono-{style}.ttf" if style else "DejaVuSansMono.ttf"
    try:
        return ImageFont.truetype(name, _FONT_SIZE)  # Pillow searches the system's font folders.
    except OSError:
        raise FileNotFoundError(f"Screenshots need {name}; install the DejaVu fonts") from None
