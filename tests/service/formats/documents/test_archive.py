import io
import random
import zipfile

import pytest

from crossgaze.formats.zipped import archive
from crossgaze.formats.zipped.archive import Archive
from crossgaze_base.textfile import UnreadableFileError

PARTS = {
    "content.xml": b"<a>" + b"Some words. " * 50 + b"</a>",
    "mimetype": b"application/epub+zip",
    "Pictures/": b"",
    "Pictures/a.png": bytes(range(256)),
}


def zipped(parts, method=zipfile.ZIP_DEFLATED):
    written = io.BytesIO()
    with zipfile.ZipFile(written, "w", method) as file:
        for name, content in parts.items():
            file.writestr(name, content)
    return written.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as file:
        return {name: file.read(name) for name in file.namelist()}


def refusal(content):
    with pytest.raises(UnreadableFileError) as caught:
        Archive(content, "a.odt")
    assert "a.odt" in str(caught.value)
    return str(caught.value)


def test_only_the_given_parts_change():
    written = Archive(zipped(PARTS), "a.odt").with_parts({"content.xml": "<a>ü</a>"})
    assert unzipped(written) == PARTS | {"content.xml": "<a>ü</a>".encode()}


def test_mimetype_comes_first_and_is_stored():
    written = Archive(zipped(PARTS), "a.epub").with_parts({})
    assert written[30:58] == b"mimetypeapplication/epub+zip"


@pytest.mark.parametrize("encoding", ["utf-16", "iso-8859-1", "utf-8"])
def test_a_part_is_read_as_it_declares_and_written_in_utf8(encoding):
    text = f'<?xml version="1.0" encoding="{encoding}"?><a>ü</a>'
    opened = Archive(zipped({"a.xml": text.encode(encoding)}), "a.odt")
    assert opened.text("a.xml") == text
    written = unzipped(opened.with_parts({"a.xml": text}))["a.xml"]
    assert written.decode().lower() == '<?xml version="1.0" encoding="utf-8"?><a>ü</a>'


def test_a_name_in_utf8_needs_no_flag():
    content = zipped({"cafXX.xml": b"<a/>"}).replace(b"cafXX", "café".encode())
    assert list(unzipped(Archive(content, "a.epub").with_parts({}))) == ["café.xml"]


def test_what_is_no_archive_is_refused():
    assert "is empty" in refusal(b"")
    assert "not the zip archive" in refusal(b"Just some text.")
    assert "old binary format" in refusal(bytes.fromhex("d0cf11e0a1b11ae1") + bytes(512))


def test_a_truncated_archive_is_refused():
    content = zipped(PARTS)
    for length in range(1, len(content), 7):
        assert "damaged" in refusal(content[:length])


def test_a_wrong_checksum_shows_at_once():
    content = zipped(PARTS, zipfile.ZIP_STORED)
    assert "damaged" in refusal(content.replace(bytes(range(16)), bytes(16)))


def test_an_encrypted_archive_is_refused():
    content = bytearray(zipped(PARTS))
    content[content.index(b"PK\x01\x02") + 8] |= 1
    assert "encrypted" in refusal(bytes(content))


def test_a_foreign_compression_is_refused():
    assert "compressed by a method" in refusal(zipped(PARTS, zipfile.ZIP_BZIP2))


def test_two_parts_of_one_name_are_refused():
    assert "one name" in refusal(zipped({"a.xml": b"", "b.xml": b""}).replace(b"b.xml", b"a.xml"))


def test_an_absent_part_is_named():
    with pytest.raises(UnreadableFileError, match=r"lacks the part 'styles\.xml'"):
        Archive(zipped(PARTS), "a.odt").text("styles.xml")


def test_too_much_is_refused(monkeypatch):
    monkeypatch.setattr(archive, "MOST_UNPACKED", 2 << 20)
    monkeypatch.setattr(archive, "MOST_PARTS", 5)
    assert "over 2 MiB" in refusal(zipped({"a": bytes(1 << 20), "b": bytes((1 << 20) + 1)}))
    assert "over 5 parts" in refusal(zipped(dict.fromkeys("abcdef", b"")))


def test_only_parts_that_are_read_count_as_text(monkeypatch):
    monkeypatch.setattr(archive, "MOST_TEXT", 1 << 20)
    opened = Archive(zipped(dict.fromkeys("ab", b" " * 600_000)), "a.odt")
    assert opened.text("a") == opened.text("a")
    with pytest.raises(UnreadableFileError, match="over 1 MiB of text"):
        opened.text("b")


def test_a_damaged_byte_is_refused_or_changes_no_content():
    content, chance, refused = zipped(PARTS), random.Random(1), 0
    for _ in range(1500):
        damaged = bytearray(content)
        damaged[chance.randrange(len(content))] = chance.randrange(256)
        try:
            opened = Archive(bytes(damaged), "a.odt")
        except UnreadableFileError:
            refused += 1
        else:
            assert unzipped(opened.with_parts({})) == PARTS
    assert 0 < refused < 1500
