import json
import os
import random

import pytest
from msgspec import Struct
from msgspec.json import Decoder

from loom import jsonl


class Record(Struct):
    n: int
    text: str = ""


DECODER = Decoder(Record)
ONE, TWO, THREE = (
    b'{"n":%d,"text":"a \\"{b}\\" c","more":{"list":[{"k":true},1.5e3]}}' % n for n in (1, 2, 3)
)


def read_on(path, cursor):
    return [record for batch in jsonl.batches(str(path), cursor, DECODER) for record in batch]


@pytest.fixture
def read(tmp_path):
    def read(data):
        path, cursor = tmp_path / "file.jsonl", jsonl.Cursor()
        path.write_bytes(data)
        return read_on(path, cursor), cursor

    return read


@pytest.mark.parametrize(
    ("data", "skipped"),
    [
        (ONE + b"\n" + TWO + b"\n", 0),
        (ONE + b"\r\n\r\n" + TWO + b"\r\n", 0),
        (b"\xef\xbb\xbf" + ONE + b"\n" + TWO, 0),
        (ONE + TWO + b"\n", 0),
        (ONE + b"\r" + TWO + b"\r", 0),
        (ONE + b"\n\0\0\0\xff" + TWO + b"\n", 1),
        (ONE + b"\nnot json\n[1]\nnull\n" + TWO + b"\n", 3),
        (ONE + b'\n{"n":"three"}\n' + TWO + b"\n", 1),
        (ONE + b'{"n":"three"}' + TWO + b"\n", 1),
        (ONE + b"\n" + b'{"a":' * 50_000 + b"\n" + TWO + b"\n", 1),
        (ONE + b'\n{"n":' + b"9" * 50_000 + b"\n" + TWO + b"\n", 1),
        (ONE + b"\n" + TWO + b"\n" + THREE[:20], 0),
        (ONE + b'\n{"n":3,\n"text":"over two lines"}\n' + TWO + b"\n", 2),
    ],
    ids=range(13),
)
def test_damage_costs_only_the_damaged_record(read, data, skipped):
    records, cursor = read(data)
    assert [record.n for record in records] == [1, 2]
    assert cursor.skipped == skipped


@pytest.mark.parametrize("separators", [(",", ":"), (", ", ": ")])
def test_a_whole_record_is_read_wherever_the_one_glued_to_it_was_torn(read, separators):
    one, two, three = (
        json.dumps(json.loads(each), separators=separators).encode() for each in (ONE, TWO, THREE)
    )
    for cut in range(1, len(three)):
        for line in (three[:cut] + one + two, one + three[:cut] + two, one + two + three[:cut]):
            assert [record.n for record in read(line + b"\n")[0]] == [1, 2], line


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        (rb"a\ud83dz", "a\ufffdz"),
        (b"a\xffz", "a\ufffdz"),
        (rb"\ud83d\ude80", "🚀"),
        ("a\u2028\x85z".encode(), "a\u2028\x85z"),
    ],
)
def test_broken_characters_become_the_replacement_character(read, raw, text):
    assert read(b'{"n":1,"text":"%s","skipped":"%s"}\n' % (raw, raw))[0] == [Record(1, text)]


def test_a_line_of_many_failures_still_gives_up_its_record(read):
    assert read(b'{"x{"' * 20_000 + b"x" + ONE + b"\n")[0] == [DECODER.decode(ONE)]


def test_a_record_over_the_limit_is_skipped_and_counted(read):
    records, cursor = read(ONE + b'\n{"n":3,"text":"' + b"x" * jsonl.RECORD_LIMIT + b'"}\n' + TWO)
    assert [record.n for record in records] == [1, 2]
    assert cursor.skipped == 1


@pytest.mark.parametrize("seed", range(40))
def test_appending_damaged_bytes_in_any_chunks_gives_the_same_records(read, tmp_path, seed):
    chance = random.Random(seed)
    pieces = [
        ONE,
        TWO,
        THREE,
        b"\n",
        b"\n",
        b"\0",
        b"\xe6\x97",
        '{"n":4,"text":"日本"}'.encode(),
        b" ",
        b"}",
        b'"',
    ]
    data = b"".join(
        piece[: chance.randrange(len(piece) + 1)] if chance.random() < 0.2 else piece
        for piece in chance.choices(pieces, k=40)
    )
    data += b"\n"
    path, cursor, records, at = tmp_path / "growing.jsonl", jsonl.Cursor(), [], 0
    while at < len(data):
        at += chance.randint(1, 25)
        path.write_bytes(data[:at])
        records += read_on(path, cursor)
    assert records == read(data)[0]


def test_a_cursor_fits_only_a_file_that_grew(read, tmp_path):
    path = tmp_path / "file.jsonl"
    _, cursor = read(ONE + b"\n")
    for data, fits in ((ONE + b"\n" + TWO, True), (ONE[:9], False), (TWO + b"\n" + ONE, False)):
        path.write_bytes(data)
        assert cursor.fits(str(path)) is fits
    (tmp_path / "new").write_bytes(ONE + b"\n")
    os.replace(tmp_path / "new", path)
    assert not cursor.fits(str(path))


def test_a_pipe_is_never_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe.jsonl")
    with pytest.raises(OSError, match="Not a regular file"):
        read_on(tmp_path / "pipe.jsonl", jsonl.Cursor())
