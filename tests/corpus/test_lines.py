import io
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bt_hf.corpus import read_lines
from bt_hf.corpus.lines import tidy
from bt_hf.errors import CorpusError

quick = settings(max_examples=100, derandomize=True, deadline=None)


class Trickle(io.BytesIO):
    def __init__(self, data, step):
        super().__init__(data)
        self.step = step

    def read1(self, size):
        return super().read1(self.step)


def lines(stream, encoding="utf-8"):
    return [line for chunk in read_lines(stream, "input.txt", encoding) for line in chunk]


@pytest.mark.parametrize(
    "text",
    [
        "a b\n\nä\n",
        "\ufeffa b\r\n\r\nä",
        "a b\r\rä\r",
        "a\rb\n\nä\n",
        "a\x85b\n \nä\n",
        "a\u2028b\n\na\u0308\n",
        "\xa0a \tb\0\n\n\x1b[31mä\x1b[0m\n",
    ],
)
def test_lines_are_the_same_however_they_were_saved(text):
    assert lines(io.BytesIO(text.encode())) == ["a b", "", "ä"]


@quick
@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\0"))),
    st.integers(1, 9),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_line_for_line_wherever_the_input_pauses(texts, step, encoding):
    data = "".join(f"{text}\r\n" for text in texts).encode(encoding)
    assert lines(Trickle(data, step), encoding) == [tidy(text) for text in texts]


@quick
@given(st.text())
def test_tidy_text_is_one_line_and_stays_as_it_is(text):
    assert len(tidy(text).splitlines()) <= 1
    assert tidy(tidy(text)) == tidy(text)


def test_long_text_is_composed_too():
    assert tidy("Ka\u0308se " * 1000 + "x" * 5000) == "Käse " * 1000 + "x" * 5000


def test_a_line_comes_out_while_the_pipe_is_still_open():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as source, os.fdopen(writing, "wb", buffering=0) as sink:
        sink.write(b"one\ntw")
        assert next(read_lines(source, "pipe")) == ["one"]


def test_bad_bytes_name_the_file_the_line_and_the_setting():
    data = b"good\n" * 20_000 + "Käse\n".encode("cp1252")
    with pytest.raises(CorpusError, match=r"input\.txt, line 20,001 .*`encoding`"):
        lines(io.BytesIO(data))
    assert lines(io.BytesIO(data), "cp1252")[-1] == "Käse"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert lines(Trickle("\ufeffKäse\n".encode(encoding), 1)) == ["Käse"]


def test_utf16_does_not_pass_for_utf8():
    with pytest.raises(CorpusError, match="utf-16"):
        lines(io.BytesIO("plain words\n".encode("utf-16-le")))


def test_a_line_without_end_is_refused_early():
    stream = io.BytesIO(b"word " * 2_000_000)
    with pytest.raises(CorpusError, match="line 1 is longer than 1,000,000"):
        lines(stream)
    assert stream.tell() < 1_200_000
