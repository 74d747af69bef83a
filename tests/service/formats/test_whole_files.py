import codecs
import io

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.support.word_by_word import SAMPLES, WordByWord

SAVED = [
    ("utf-8-sig", "\r\n"),
    ("utf-16", "\r\n"),
    ("utf-16-be", "\n"),
    ("windows-1252", "\r\n"),
    ("utf-8", "\r"),
]


@pytest.mark.parametrize("sample", sorted(SAMPLES.iterdir()), ids=lambda path: path.name)
def test_every_usual_way_of_saving_gives_the_clean_file_s_translation(zoo, sample):
    translator, shares = zoo.translator("t5"), []

    def run(content):
        fields = {"target": "de", "beam_size": 1, "max_tokens": 6, "on_progress": shares.append}
        return translator.translate_file(io.BytesIO(content), name=sample.name, **fields)

    source, is_po = sample.read_text(encoding="utf-8"), sample.suffix == ".pot"
    clean = run(source.encode())
    assert clean.content.decode() != source
    assert 0 < shares[0] < shares[-1] == 1
    for encoding, end in SAVED:
        done = run(source.replace("\n", end).encode(encoding))
        mark = codecs.BOM_UTF8 if encoding in ("utf-8-sig", "utf-16") and not is_po else b""
        kept = "\n" if is_po and end == "\r" else end
        assert done.content == mark + clean.content.replace(b"\n", kept.encode())
        assert done.warnings == clean.warnings


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.html", '<!-- <meta charset="big5"> --><meta charset={}><p>Привет</p>'),
        ("a.HTM", '<meta http-equiv="Content-Type" content="text/html; charset={}">Привет'),
        ("a.xml", "<?xml version='1.0' encoding='{}'?><a>Привет</a>"),
        (
            "a.po",
            'msgid ""\nmsgstr "Content-Type: text/plain; charset={}"\nmsgid "Привет"\nmsgstr ""',
        ),
    ],
)
def test_a_declared_charset_is_honoured_and_updated(name, content):
    wanted = WordByWord().text(content.format("UTF-8"), name)
    assert "ПРИВЕТ" in wanted
    for encoding in ("koi8-r", "utf-8", "utf-16-le"):  # the last two: saved again by an editor
        assert WordByWord().text(content.format("KOI8-R").encode(encoding), name) == wanted
    with pytest.raises(UnreadableFileError, match=r"line \d: unknown character set punycode"):
        WordByWord().file(content.format("punycode").encode("koi8-r"), name)


def test_the_language_is_detected_once_for_the_file():
    cues = ["Wir sind gestern mit dem letzten Zug nach Hause gefahren.", "Hotel Sunshine!"]
    film = "".join(f"1\n00:00:01,000 --> 00:00:05,000\n{cue}\n\n" for cue in cues)
    fake = WordByWord(sources=["en", "de"])
    done = fake.file(film, "a.srt", source="auto", target="fr")
    assert (done.source, done.warnings, fake.shown) == ("de", [], cues)
    for target, unchanged in (("de", True), ("fr", False)):
        done = WordByWord().file(film, "a.srt", source="auto", target=target)
        assert (done.content.decode() == film) is unchanged
        assert [each.code for each in done.warnings] == ["wrong_language"]


@pytest.mark.parametrize("german_cues", [1, 60])
def test_subtitles_that_only_begin_in_the_target_language_are_translated(german_cues):
    cues = ["Wir sind gestern mit dem letzten Zug nach Hause gefahren."] * german_cues
    cues += ["Nobody knows why the river is so low this year."] * (1 + german_cues // 4)
    film = "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{cue}\n\n" for cue in cues)
    assert "NOBODY KNOWS" in WordByWord().text(film, "a.srt", source="auto")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\n" + "Hi. " * 25_001, "line 3: a cue has over"),
        ("a.po", f'\nmsgid "{"Hi. " * 25_001}"\nmsgstr ""', "line 2: a message has over"),
    ],
    ids=["cue", "message"],
)
def test_a_unit_that_is_too_large_to_hold_is_refused(name, content, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        WordByWord().file(content, name)


def test_python_translates_a_file_as_the_command_does(cli, zoo, tmp_path):
    source, output, terms = (tmp_path / name for name in ("a.md", "a.de.md", "terms.csv"))
    source.write_bytes("# The café\n\nThe cat costs £5.\n".encode("windows-1252"))
    terms.write_text("cat,Kätzchen\n", encoding="utf-8")
    flags = ["--to", "de", "--input", source, "--glossary", terms, "--encoding", "latin-1"]
    outcome = cli("translate", "--model", zoo.bundle("t5"), *flags)
    done = zoo.translator("t5").translate_file(
        str(source), output=output, target="de", glossary=terms, encoding="latin-1"
    )
    assert output.read_bytes() == done.content == outcome.out.encode()
    assert outcome.out.startswith("# ") and "Kätzchen" in outcome.out and "£" in outcome.out
    assert (done.source, done.target, done.model, done.encoding) == (
        "en",
        "de",
        "t5",
        "windows-1252",
    )


def test_the_command_says_which_legacy_encoding_it_took(cli, zoo, tmp_path, caplog):
    (tmp_path / "a.txt").write_bytes("Привет, как дела? Всё хорошо.".encode("windows-1251"))
    outcome = cli(
        "translate", "--model", zoo.bundle("t5"), "--to", "de", "--input", tmp_path / "a.txt"
    )
    assert "Привет" in outcome.out
    assert "was read as windows-1251" in caplog.text and "--encoding" in caplog.text


def test_warnings_beyond_those_listed_are_counted(cli, zoo, monkeypatch):
    monkeypatch.setattr("crossgaze.formats.filter._WARNINGS_LISTED", 2)
    flags = ["--model", zoo.bundle("t5"), "--from", "en", "--to", "de", "--max-tokens", 1]
    outcome = cli("translate", *flags, stdin=b"Thank you!\n\n" * 5)
    assert outcome.err.count("truncated") == 2 and "3 more warnings" in outcome.err


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("a.txt", "attention", True),
        ("a.txt", "n_best", 2),
        ("a.txt", "ignore_tags", ["b"]),
        ("a.md", "newlines", "break"),
        ("a.html", "raw", True),
        ("a.srt", "format", "html"),
        ("a.srt", "prefix", "Die"),
        ("a.po", "raw", True),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, field, value):
    with pytest.raises(InvalidRequestError, match=f"^{field}: "):
        WordByWord().file("", name, **{field: value})


@pytest.mark.parametrize("name", ["a.srt", "a.po"])
def test_an_empty_export_is_refused(name):
    with pytest.raises(UnreadableFileError, match="is empty"):
        WordByWord().file("\n", name)


def test_a_message_is_not_taken_for_the_header():
    entry = 'msgid "Content-Type: text/html; charset=big5"\nmsgstr "Typ"\n'
    assert WordByWord().text(entry, "a.po").endswith(entry)


def test_an_unknown_suffix_needs_a_format():
    with pytest.raises(InvalidRequestError, match=r"cannot translate a \.rst file"):
        WordByWord().file("Hi", "a.rst")
    assert WordByWord().text("Hi", "a.rst", format="text") == "HI"


def test_the_command_takes_a_file_s_type_from_its_suffix(cli, zoo, tmp_path):
    t5, page = ["--model", zoo.bundle("t5"), "--to", "de"], tmp_path / "a.html"
    page.write_bytes(b"<h1>Keep this</h1>\r\r<p>Thank you!</p>")
    outcome = cli("translate", *t5, "--input", page, "--ignore-tags", "h1,h2", "--max-tokens", 2)
    assert outcome.out.startswith("<h1>Keep this</h1>\r\r<p>") and "Thank you" not in outcome.out
    assert "warning: line 3: truncated" in outcome.err and "100%" in outcome.err
    outcome = cli("translate", *t5, "--input", SAMPLES / "film.srt", "--json")
    assert outcome.status == 0 and '"left_count":0' in outcome.out


def test_an_unwritable_output_is_noticed_before_a_model_is_loaded(cli, tmp_path):
    for output in (tmp_path, tmp_path / "absent" / "a.txt"):
        outcome = cli("translate", "Hi", "--to", "de", "--model", "acme/absent", "--output", output)
        assert f"cannot write {output}" in outcome.err
