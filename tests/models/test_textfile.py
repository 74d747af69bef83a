import codecs

import pytest

from crossgaze_models.textfile import (
    UnreadableFileError,
    decode_text,
    read_lines,
    read_parallel,
    read_text,
)

TEXT = "Die Tür ist „schön“.\nÇa coûte 5 €.\n"


@pytest.fixture
def file(tmp_path):
    def write(content, name="text"):
        (tmp_path / name).write_bytes(content.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "windows-1252"]
)
def test_usual_encodings_are_recognised(encoding):
    assert decode_text(TEXT.encode(encoding), "text") == TEXT


def test_a_mark_settles_utf16_without_any_ascii():
    assert (
        decode_text(codecs.BOM_UTF16_BE + "汤姆追杰瑞".encode("utf-16-be"), "text") == "汤姆追杰瑞"
    )


@pytest.mark.parametrize(
    "content",
    [
        "Tür\n".encode() + "Tür\n".encode("latin-1"),
        "Hello\nПривет, как дела\n".encode("windows-1251"),
        "Hello\n汤姆追杰瑞\n".encode("gbk"),
        b"A long first line of plain text\nand a \0 byte\n",
    ],
    ids=["mixed", "cyrillic", "chinese", "nul"],
)
def test_what_would_be_garbled_is_refused_with_its_line(content):
    with pytest.raises(UnreadableFileError, match=r"^text, line 2: "):
        decode_text(content, "text")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UnreadableFileError, match=r"cannot read .*absent"):
        read_text(tmp_path / "absent")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r\r\n", "\r"])
def test_line_ends(file, end):
    assert read_lines(file(f"a{end}{end}b{end}")) == ["a", "", "b"]
    assert read_lines(file(f"a{end}{end}b")) == ["a", "", "b"]


def test_other_breaks_stay_inside_their_line(file):
    line = "a\rb\x0bc\x0cd\x85e\u2028f"
    assert read_lines(file(f"{line}\n")) == [line]


def test_parallel_files_may_differ_only_in_trailing_blank_lines(file):
    source = file("a\n\nb\n", "source")
    assert read_parallel(source, file("x\n\ny\n\n \n")) == [("a", "x"), ("", ""), ("b", "y")]
    with pytest.raises(UnreadableFileError, match=r"has 3 lines but .* has 4"):
        read_parallel(source, file("\nx\n\ny\n"))
