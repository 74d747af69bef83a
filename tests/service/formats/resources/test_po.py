import io
import os
import shutil
import subprocess

import polib
import pytest

from crossgaze.errors import CrossgazeError
from crossgaze.formats.arguments import Message
from tests.support.word_by_word import SAMPLES, WordByWord, same, saying, swapping

TEMPLATE = (SAMPLES / "app.pot").read_text(encoding="utf-8")
FRENCH = r"""msgid ""
msgstr "Language: fr_CA\nPlural-Forms: nplurals=2; plural=(n > 1);\n"

#  spaced   comment
#: a.c:1   b-*.c:2
msgid "Ye"
"s"
msgstr   "Oui"

#, fuzzy
#| msgid "Nope"
msgid "No"
msgstr "Non"

#| msgid "cat"
msgid "a cat"
msgid_plural "cats"
msgstr[0] ""
"""


@pytest.fixture
def checked(tmp_path):
    """The catalog, once msgfmt has accepted it."""
    if not shutil.which("msgfmt"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("msgfmt is missing; install gettext")

    def check(done):
        (tmp_path / "a.po").write_bytes(done.content)
        command = ["msgfmt", "--check", "--use-fuzzy", "a.po"]
        outcome = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert outcome.returncode == 0, outcome.stderr
        return polib.pofile(str(tmp_path / "a.po"))

    return check


@pytest.mark.parametrize(
    ("target", "locale", "count", "first"),
    [
        ("de", "de", 2, "ONE FILE WAS DELETED."),
        ("pt-BR", "pt_BR", 3, "%d FILE WAS DELETED."),
        ("ru", "ru", 3, "%d FILE WAS DELETED."),
        ("zh-Hans", "zh_CN", 1, "%d FILES WERE DELETED."),
        ("ar", "ar", 6, "%d FILES WERE DELETED."),
    ],
)
def test_a_template_becomes_the_target_s_catalog(checked, target, locale, count, first):
    done = WordByWord().file(TEMPLATE, "app.pot", target=target)
    catalog = checked(done)
    menu, sent, files, read, _ = live = [each for each in catalog if not each.obsolete]
    assert catalog.metadata["Language"] == locale
    assert catalog.metadata["Plural-Forms"].startswith(f"nplurals={count};")
    assert all(each.fuzzy for each in live)
    assert (menu.msgctxt, menu.comment, menu.msgstr) == ("menu", "A button", menu.msgid.upper())
    assert sent.msgstr == "\nI HAVE SENT %s TO %s.\n"
    assert (len(files.msgstr_plural), files.msgstr_plural[0]) == (count, first)
    assert read.msgstr == "%(name)s HAS READ %(share)d%% OF THE BOOK."
    assert done.content.decode().endswith(TEMPLATE[TEMPLATE.rindex("#, fuzzy") :])


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_msgfmt_accepts_the_result_however_the_template_was_saved(checked, encoding, end):
    done = WordByWord().file(TEMPLATE.replace("\n", end).encode(encoding), "app.pot")
    assert checked(done)[0].msgstr == "OPEN THE CAFÉ’S MENU"


def test_existing_translations_and_their_plural_rule_are_untouched(checked):
    fake = WordByWord()
    done = fake.file(FRENCH, "fr.po", target="fr")
    assert FRENCH[FRENCH.index("#  spaced") : FRENCH.rindex("#|")] in done.content.decode()
    assert fake.shown == ["a cat", "cats"]
    catalog = checked(done)
    assert catalog.metadata["Language"] == "fr_CA"
    assert catalog[2].msgstr_plural == {0: "A CAT", 1: "CATS"} and catalog[2].fuzzy


def backwards(words):
    """Reverses what stands between spaces, so that quotation marks stay with their word."""
    phrases = []
    for word, at in same(words):
        if word[0] == " " or not phrases:
            phrases.append([(" " + word.strip(), at)])
        else:
            phrases[-1].append((word, at))
    return [each for phrase in reversed(phrases) for each in phrase]


@pytest.mark.parametrize(
    ("flag", "source", "wanted", "codes"),
    [
        ("c", "%s likes %s", "%2$s likes %1$s", []),
        ("c", "%.*f of %lu %m", "%m %3$lu of %2$.*1$f", []),
        ("c", "%2$s has %1$d", "%1$d has %2$s", []),
        ("c", r"\033[1m%<PRIu64> \"b\"", '"b" \x1b[1m%<PRIu64>', []),
        ("python", "%(a)s has %(b)d", "%(b)d has %(a)s", []),
        ("python", "%s has %d cats", "cats %s has %d", ["argument_order"]),
        ("python-brace", "{a} has {b}", "{b} has {a}", []),
    ],
)
def test_reordered_arguments_stay_valid(checked, flag, source, wanted, codes):
    done = WordByWord(backwards).file(f'#, {flag}-format\nmsgid "{source}"\nmsgstr ""', "a.po")
    assert checked(done)[0].msgstr == wanted
    assert [each.code for each in done.warnings] == codes


@pytest.mark.parametrize(
    ("change", "wanted"),
    [
        (swapping({"percent": "% davon"}), "%d %% davon"),
        (saying("davon"), "%d davon"),
        (saying(""), "%d"),
    ],
    ids=["a sign", "no argument", "nothing"],
)
def test_a_model_cannot_break_the_format(checked, change, wanted):
    done = WordByWord(change).file('#, c-format\nmsgid "%d percent"\nmsgstr ""', "a.po")
    assert checked(done)[0].msgstr == wanted


@pytest.mark.parametrize(
    ("translation", "places"), [("davon", []), ("%d %d", [(0, 0), (3, 0)])], ids=["lost", "twice"]
)
def test_a_translation_without_each_argument_once_is_not_used(translation, places):
    assert Message("%d percent", ["c-format"]).restored(translation, places) is None


def test_an_empty_translation_is_left_out_with_a_warning(checked):
    done = WordByWord(saying("")).file('msgid "percent"\nmsgstr ""', "a.po")
    assert checked(done)[0].msgstr == ""
    assert {each[:2] for each in done.warnings} == {(1, "omission"), (1, "untranslated")}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('\nmsgid "open\nmsgstr ""', "line 2: expected a comment"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""', "line 3: out of place"),
        ('msgid "a"\nmsgstr ""\n\nmsgid "b"\n', "line 4: needs a msgstr"),
        (FRENCH, "line 6: is translated into fr-CA, not de"),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[0] "c"', "line 1: has 1 plural forms"),
        (str(SAMPLES / "app.pot"), "line 1: expected a comment"),
    ],
)
def test_a_broken_file_names_its_line(content, cause):
    with pytest.raises(CrossgazeError, match=f"^a.po, {cause}"):
        WordByWord().file(content, "a.po")


@pytest.mark.parametrize(
    ("text_format", "message"),
    [
        ("text", "%s sent %d letters to %s."),
        ("html", "<a title='%s is here' href='/%s'>%s</a> has %<PRIu64> cats."),
        ("markdown", "%s *reads* `%s` in [%s](%s)."),
    ],
)
def test_each_argument_is_followed_through_a_real_search(checked, zoo, text_format, message):
    template = io.BytesIO(f'#, c-format\nmsgid "{message}"\nmsgstr ""'.encode())
    done = zoo.translator("t5").translate_file(
        template, name="a.po", target="de", format=text_format
    )
    [entry] = checked(done)  # msgfmt holds the arguments' types to the source's
    assert entry.msgstr != message and entry.msgstr.count("%") == message.count("%")


def test_an_entry_that_is_translated_need_not_be_well_formed():
    done = 'msgid "Tom & Jerry"\nmsgstr "Tom und Jerry"\n\n'
    assert done in WordByWord().text(f'{done}msgid "<b>Hi</b>"\nmsgstr ""\n', "a.po", format="xml")


@pytest.mark.parametrize(
    ("singular", "plural", "target", "forms"),
    [
        ("%d day", "%d days", "de", ["%d Tag", "%d Tage"]),
        ("%d day", "%d days", "ro", ["%d zi", "%d zile", "%d de zile"]),
        ("One day", "%d days", "fr", ["%d jour", "%d jours", "%d jours"]),
    ],
)
def test_each_plural_form_fits_its_numbers(t5_small, checked, singular, plural, target, forms):
    entry = f'#, c-format\nmsgid "{singular}"\nmsgid_plural "{plural}"\nmsgstr[0] ""'
    file = io.BytesIO(entry.encode())
    done = t5_small.translate_file(file, name="a.po", source="en", target=target)
    assert list(checked(done)[0].msgstr_plural.values()) == forms


def test_an_accelerator_returns_once_before_a_letter(t5_small, checked):
    file = io.BytesIO(b'msgid "New &window"\nmsgstr ""\n\nmsgid "Se&ttings"\nmsgstr ""')
    done = t5_small.translate_file(file, name="a.po", source="en", target="de")
    assert [each.msgstr for each in checked(done)] == ["&Neues Fenster", "Eins&tellungen"]


def test_a_count_inside_code_is_shown_as_each_form_s_number():
    sources = 'msgid "<code>%d</code> file"\nmsgid_plural "<code>%d</code> files"'
    model = WordByWord()
    model.file(f'#, c-format\n{sources}\nmsgstr[0] ""\n', "a.po", target="ru", format="html")
    assert model.shown == ["1 file", "23 files", "37 files"]
