import codecs

import pytest

from crossgaze_base.textfile import (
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
    assert decode_text(TEXT.encode(encoding), "text").text == TEXT


def test_a_mark_settles_utf16_without_any_ascii():
    assert (
        decode_text(codecs.BOM_UTF16_BE + "汤姆追杰瑞".encode("utf-16-be"), "text").text
        == "汤姆追杰瑞"
    )


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("windows-1250", "Příliš žluťoučký kůň úpěl ďábelské ódy, řekl učitel dětem ve škole."),
        ("windows-1251", "Hello\nПривет, как дела\n"),
        ("windows-1252", "„Grüße“ aus Köln – für 5 € gibt’s Käse."),
        ("gb18030", "今天天气很好，我们一起去公园散步吧。\n"),
        ("cp932", "これは日本語で書かれた短い文章です。\n"),
    ],
)
def test_a_legacy_encoding_is_read_and_named(tmp_path, caplog, encoding, text):
    assert decode_text(text.encode(encoding), "text") == (text, encoding, False)
    (tmp_path / "old.txt").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "old.txt") == text
    assert f"old.txt was read as {encoding}; if that is wrong" in caplog.text


@pytest.mark.parametrize("text", ["", "Plain.", "\x1b[1mBold\x1b[0m", "BM is a name", "Tür\x1a"])
def test_utf8_needs_no_note_whatever_it_holds(file, caplog, text):
    assert (read_text(file(text)), caplog.text) == (text, "")


def test_a_named_encoding_outranks_the_declared_and_the_detected():
    content = "Price: £5".encode("latin-1")
    assert decode_text(content, "text", named="latin1", declared="koi8-r").text == "Price: £5"
    assert decode_text("\ufeffTür".encode(), "text", named="UTF8") == ("Tür", "utf-8", True)


@pytest.mark.parametrize(
    ("content", "named", "cause"),
    [
        (b"A long first line of plain text\nand a \0 byte\n", None, ", line 2: holds a NUL"),
        ("Tür\n".encode() + "Tür\n".encode("latin-1"), "utf-8", ", line 2: not valid utf-8"),
        ("\ufeffTür\n".encode() + "Tür\n".encode("latin-1"), None, ", line 2: not valid utf-8"),
        (b"Hello", "punycode", ": unknown character set punycode"),
        (b"Hello", "klingon\0", ": unknown character set klingon"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(content, named, cause):
    with pytest.raises(UnreadableFileError, match=f"^text{cause}"):
        decode_text(content, "text", named=named)


def test_a_declaration_holds_where_the_detector_names_nothing():
    assert decode_text(b"<p>caf\xe9\x1a</p>", "text", declared="latin1").text == "<p>café\x1a</p>"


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


@pytest.mark.parametrize("declared", [None, "utf-8", "iso-8859-1"])
@pytest.mark.parametrize(
    "line",
    ["Die Tür ist offen.", "Привет, как дела?", "今天天气很好，我们一起去公园散步吧。", "It’s 😀"],
)
@pytest.mark.parametrize("damage", [b"\xff", b"\xe9", b"\x92", b"\xc3"])
def test_utf8_with_a_damaged_byte_is_refused(line, damage, declared):
    content = f"{line}\nOne\ntwo ".encode() + damage + b" three\n"
    with pytest.raises(UnreadableFileError, match=r"^text, line 3: not valid utf-8"):
        decode_text(content, "text", declared=declared)


@pytest.mark.parametrize(
    ("encoding", "text"),
    [("cp949", "체코 호주 칠레 치즈"), ("cp874", "ประเทศไทยและลาว"), ("cp1252", "Un café, merci")],
)
def test_legacy_text_that_is_partly_valid_utf8_is_read(encoding, text):
    assert decode_text(text.encode(encoding), "text", declared=encoding).text == text
