"""The one reader of the agents' JSON: incremental, in bounded memory, and tolerant of damage."""

import errno
import io
import json
import os
import re
import stat
import zlib
from collections.abc import Iterator
from operator import length_hint
from typing import Any, TypeVar

from msgspec import Raw, Struct
from msgspec.json import Decoder

from loom.compat import zstd

T = TypeVar("T")

RECORD_LIMIT = 64 << 20
BATCH_BYTES = 256 << 10
_CHUNK_BYTES = 64 << 10  # Larger ones cost more in page faults than they save in calls.
_SEAL_BYTES = 1024
_REJECTED = (ValueError, RecursionError)  # msgspec's, json's and Unicode's errors are all ValueErrors.
_OPENING = re.compile(r'\{\s*"[^"]{0,200}"\s*:')  # Up to its first key's colon.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Cursor(Struct, omit_defaults=True):
    """How far a file has been read, and what tells whether it is still the same file."""

    offset: int = 0
    inode: int = 0
    seal: int = 0  # A checksum of the bytes just before the offset.
    mid_line: bool = False  # The rest of this line is to be passed over.
    skipped: int = 0

    def fits(self, path: str) -> bool:
        """Whether the file has only grown since. One that shrank or was replaced must be read anew."""
        if self.offset == 0 or path.endswith((".zst", ".json")):
            return False
        with open_regular(path) as file:
            return (self.inode, self.seal) == _identity(file.fileno(), self.offset)


def open_regular(path: str) -> io.FileIO:
    """Opens a file for reading. A pipe or a device could block, or never end, and is refused."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return io.FileIO(path)


def batches(path: str, cursor: Cursor, decoder: Decoder[T], size: int = BATCH_BYTES) -> Iterator[list[T]]:
    """Yields the records after the cursor, about `size` bytes of them at a time, and moves it past them."""
    with open_regular(path) as raw:
        raw.seek(cursor.offset)
        file = zstd.ZstdFile(raw) if path.endswith(".zst") else io.BufferedReader(raw, _CHUNK_BYTES)
        more = True
        while more:
            records: list[T] = []
            stop = cursor.offset + size
            try:
                while more and cursor.offset < stop:
                    more = _read_lines(file, min(size, _CHUNK_BYTES), cursor, decoder, records)
            except (zstd.ZstdError, EOFError):
                cursor.skipped += 1
                more = False
            cursor.inode, cursor.seal = _identity(raw.fileno(), cursor.offset)
            yield records


def parse(data: bytes | str | Raw, decoder: Decoder[T]) -> T | None:
    """Decodes one value, or returns None if it is damaged or of another shape."""
    try:
        return decoder.decode(data)
    except _REJECTED:
        try:
            text = data if isinstance(data, str) else str(data, "utf-8-sig", "replace")
            return _convert(json.loads(text), decoder)
        except _REJECTED:
            return None


def document(path: str, decoder: Decoder[T]) -> T | None:
    """Decodes a file that holds one value. None means damaged, too large or, most often, half written."""
    with open_regular(path) as file:
        return None if os.fstat(file.fileno()).st_size > RECORD_LIMIT else parse(file.readall(), decoder)


def optional_document(path: str, decoder: Decoder[T]) -> T | None:
    """Like `document`, for a file that loom can do without."""
    try:
        return document(path, decoder)
    except OSError:
        return None


def _identity(descriptor: int, offset: int) -> tuple[int, int]:
    length = min(offset, _SEAL_BYTES)
    return os.fstat(descriptor).st_ino, zlib.crc32(os.pread(descriptor, length, offset - length))


def _read_lines(
    file: io.BufferedIOBase, size: int, cursor: Cursor, decoder: Decoder[T], records: list[T]
) -> bool:
    """Adds the records of about `size` more bytes, in whole lines. Returns whether there may be more."""
    if cursor.mid_line:
        passed = file.readline(_CHUNK_BYTES)
        cursor.offset += len(passed)
        cursor.mid_line = not passed.endswith(b"\n")
        return bool(passed)
    lines = io.BytesIO(file.read1(size)).readlines()
    if not lines:
        return False
    if not lines[-1].endswith(b"\n"):
        lines[-1] += file.readline(RECORD_LIMIT + 1 - len(lines[-1]))
    ended = lines[-1].endswith(b"\n")
    cursor.offset += sum(map(len, lines))
    if not ended and len(lines[-1]) > RECORD_LIMIT:
        lines.pop()
        cursor.skipped += 1
        cursor.mid_line = ended = True
    remaining = iter(lines)
    while True:
        try:
            records += map(decoder.decode, remaining)  # What was decoded before a failure stays.
            return ended
        except _REJECTED:
            line = lines[-1 - length_hint(remaining)]  # The one that was taken last.
            used = _salvage(line, cursor, decoder, records)
            if not line.endswith(b"\n"):
                cursor.offset -= len(line) - used


def _salvage(line: bytes, cursor: Cursor, decoder: Decoder[T], records: list[T]) -> int:
    """Takes the whole records out of a damaged line.

    Returns the number of bytes that are dealt with: a line that is still being written keeps the rest.
    """
    text = line.decode("utf-8", "surrogateescape")
    damaged = False
    position = 0
    while opening := _OPENING.search(text, position):
        value, end, cut_off = _object_at(text, opening.start())
        if cut_off and not text.endswith("\n"):
            break
        record = None if value is None else _convert(value, decoder)
        if record is not None:
            records.append(record)
        damaged |= record is None or cut_off or bool(text[position : opening.start()].strip("\ufeff \t\r"))
        position = end
    cursor.skipped += damaged or (text.endswith("\n") and bool(text[position:].strip()))
    return len(text[:position].encode("utf-8", "surrogateescape"))


def _object_at(text: str, start: int) -> tuple[Any, int, bool]:
    """Returns the object that opens at `start` if any, where to go on, and whether the text ended in it."""
    closed: list[Any] = [None]

    def remember(value: Any) -> Any:
        closed[0] = value
        return value

    decode = json.JSONDecoder(object_hook=remember).raw_decode
    # A failure costs json the length of its input, so a growing window keeps a line of failures linear.
    width = 256
    while True:
        window = text[start : start + width]
        try:
            value, length = decode(window)
        except json.JSONDecodeError as error:
            # The window's end may fall inside a literal, of which this is the longest.
            cut_off = error.msg.startswith("Unterminated") or len(window) - error.pos < len("-Infinity")
            if cut_off and start + width < len(text):
                width *= 4
                continue
            before = window[: error.pos].rstrip()
            # Torn where a value was due, a record swallows the next one as that value.
            swallowed = closed[0] if before.endswith("}") else None
            # Torn inside a string, it runs on to the next one's first quote.
            brace = before[:-1].rstrip()
            resume = len(brace) - 1 if before.endswith('"') and brace.endswith("{") else error.pos
            return swallowed, start + max(resume, 1), cut_off
        except _REJECTED:
            return None, start + len(window), False
        return value, start + length, False


def _convert(value: Any, decoder: Decoder[T]) -> T | None:
    """Hands the decoder what only the standard library could read, with U+FFFD for broken characters."""
    try:
        return decoder.decode(_SURROGATE.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
    except _REJECTED:
        return None
