"""The one reader of the agents' JSON: incremental, in bounded memory, and tolerant of damage."""

import errno
import io
import json
import os
import re
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Generic, TypeVar

from msgspec import Raw, Struct
from msgspec.json import Decoder

from loom.compat import zstd

T = TypeVar("T")

RECORD_LIMIT = 64 << 20
BATCH_BYTES = 256 << 10  # Larger ones cost more in cache misses than they save in calls.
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
    oversized: bool = False  # One of those was over the limit.

    def fits(self, path: str) -> bool:
        """Whether the file has only grown since. One that shrank or was replaced must be read anew."""
        if self.offset == 0 or path.endswith((".zst", ".json")):
            return False
        with open_regular(path) as file:
            return (self.inode, self.seal) == (os.fstat(file.fileno()).st_ino, _seal(file, self.offset))


def open_regular(path: str) -> io.FileIO:
    """Opens a file for reading. A pipe or a device could block, or never end, and is refused."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", path)
    return io.FileIO(path)


def batches(path: str, cursor: Cursor, decoder: Decoder[T], size: int = BATCH_BYTES) -> Iterator[list[T]]:
    """Yields the records after the cursor, `size` bytes of them at a time, and moves it past them."""
    with open_regular(path) as file:
        file.seek(cursor.offset)
        cursor.inode = os.fstat(file.fileno()).st_ino
        read = zstd.ZstdFile(file).read1 if path.endswith(".zst") else file.read
        try:
            for records in _Lines(cursor, decoder).batches(iter(partial(read, size), b"")):
                cursor.seal = _seal(file, cursor.offset)
                yield records
        except (zstd.ZstdError, EOFError):
            cursor.skipped += 1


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


def _seal(file: io.FileIO, offset: int) -> int:
    length = min(offset, _SEAL_BYTES)
    return zlib.crc32(os.pread(file.fileno(), length, offset - length))


class _Lines(Generic[T]):
    """Turns a file's chunks into records. The cursor stays before a line that has only begun."""

    def __init__(self, cursor: Cursor, decoder: Decoder[T]) -> None:
        self._cursor = cursor
        self._decoder = decoder
        self._begun = bytearray()

    def batches(self, chunks: Iterator[bytes]) -> Iterator[list[T]]:
        for chunk in chunks:
            start, end = chunk.find(b"\n") + 1, chunk.rfind(b"\n") + 1
            self._extend(chunk[: start or None])
            records = []
            if start:
                records = self._finish() + self._whole_lines(chunk, start, end)
                self._cursor.mid_line = False
                self._extend(chunk[end:])
            yield records
        if self._begun:
            yield self._finish()

    def _finish(self) -> list[T]:
        line, self._begun = self._begun, bytearray()
        return self._line(line)

    def _extend(self, part: bytes) -> None:
        self._begun += part
        cursor = self._cursor
        if not cursor.mid_line and len(self._begun) > RECORD_LIMIT + part.endswith(b"\n"):
            cursor.skipped += 1
            cursor.mid_line = cursor.oversized = True
        if cursor.mid_line:
            cursor.offset += len(self._begun)
            self._begun.clear()

    def _whole_lines(self, chunk: bytes, start: int, end: int) -> list[T]:
        """In one call, if that gives as many records as there are lines: to msgspec, an LF is a space."""
        count = len(chunk) - len(chunk.replace(b"\n", b"")) - 1  # `bytes.count` takes five times as long.
        with suppress(*_REJECTED):
            if len(records := self._decoder.decode_lines(memoryview(chunk)[start:end])) == count:
                self._cursor.offset += end - start
                return records
        return [record for line in io.BytesIO(chunk[start:end]) for record in self._line(line)]

    def _line(self, line: bytes | bytearray) -> list[T]:
        records: list[T] = []
        used = len(line)
        try:
            records.append(self._decoder.decode(line))
        except _REJECTED:
            salvaged = _salvage(line, self._cursor, self._decoder, records)
            used = used if line.endswith(b"\n") else salvaged
        self._cursor.offset += used
        return records


def _salvage(line: bytes | bytearray, cursor: Cursor, decoder: Decoder[T], records: list[T]) -> int:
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
