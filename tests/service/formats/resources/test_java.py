"""Java's .properties files and MessageFormat patterns."""

import pytest

from tests.service.formats.resources.translating import ELIDING, translated, value
from tests.support.word_by_word import WordByWord, same, saying, swapping, upper


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("# open\n! open\nopen\\ it : open\n", "# open\n! open\nopen\\ it : d'ouvrir\n"),
        ("a open \\\n    it\r\nb\r\n", "a d'ouvrir it\r\nb\r\n"),
        ("a=open {0}", "a=d''ouvrir {0}"),
        ("a=can''t open ''{0}''", "a=can''t d''ouvrir ''{0}''"),
        ("a=can't open {0}", "a=can’t d’ouvrir {0}".replace("’", "\\u2019")),
        ("a=open caf\\u00e9 \\ud83d\\ude00", "a=d'ouvrir caf\\u00e9 \\ud83d\\ude00"),
        ("a=open café", "a=d'ouvrir café"),
        (
            "a=open {0,choice,0#no files|1#one file|1<{0} files}",
            "a={0,choice,0#d\\u2019ouvrir no files|1#d\\u2019ouvrir one file"
            "|1<d\\u2019ouvrir {0} files}",
        ),
    ],
)
def test_properties(content, wanted):
    assert translated(content, "a.properties", ELIDING) == wanted
    assert translated(content, "a.properties", same) == content


def test_latin_1_properties_stay_so_and_escape_the_rest():
    done = WordByWord(swapping({"go": "иди"})).file(
        "a=go to the café".encode("latin-1"), "a.properties"
    )
    assert done.content == "a=\\u0438\\u0434\\u0438 to the café".encode("latin-1")


def test_a_choice_format_that_cannot_be_spelt_out_is_warned_of():
    content = "a={0,choice,1#a file|1<files} in {1,choice,1#a box|1<boxes}"
    done = WordByWord().file(content, "a.properties")
    assert done.content.decode() == content.replace(" in ", " IN ")
    assert [each.code for each in done.warnings] == ["untranslated"]


def test_gettext_s_java_format_doubles_apostrophes():
    content = '#, java-format\nmsgid "can\'\'t open {0}"\nmsgstr ""\n'
    assert "msgstr \"can''t d''ouvrir {0}\"" in translated(content, "a.po", ELIDING)


def pattern(source, name, change):
    """The translation of one MessageFormat pattern in a file of this name."""
    if name == "a.json":
        return value(source, change)
    if name == "a.po":
        done = translated(f'#, java-format\nmsgid "{source}"\nmsgstr ""\n', name, change)
        return done.rpartition("msgstr ")[2].strip()[1:-1]
    return translated(f"a={source}", name, change)[2:].replace("\\u2019", "’")


@pytest.mark.parametrize("name", ["a.properties", "a.po", "a.json"])
@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("Use '{'braces'}' around {0}", "USE '{'braces'}' AROUND {0}"),
        ("Put '{' before and '}' after {0}", "PUT '{' BEFORE AND '}' AFTER {0}"),
        ("Write '{name}' for {0}", "WRITE '{name}' FOR {0}"),
        ("The set '{'{0}'}' is empty", "THE SET '{'{0}'}' IS EMPTY"),
        ("Type '{' and then '}' here", "TYPE '{' AND THEN '}' HERE"),
    ],
)
def test_quoted_braces_stay_quoted(source, wanted, name):
    assert pattern(source, name, upper) == wanted


@pytest.mark.parametrize("name", ["a.properties", "a.po", "a.json"])
def test_quotations_that_come_to_touch_are_joined(name):
    assert pattern("Use '{' or '}' in {0}", name, saying("Nutze X1X2 in X3")) == "Nutze '{}' in {0}"


@pytest.mark.parametrize(
    ("name", "wanted"),
    [("a.properties", "l'''{' {0}"), ("a.po", "l'''{' {0}"), ("a.json", "l’'{' {0}")],
)
def test_an_apostrophe_does_not_cancel_the_quotation_after_it(name, wanted):
    assert pattern("the '{' {0}", name, saying("l'X1 X2")) == wanted


def test_java_quotes_whole_phrases_and_their_words_are_translated():
    assert pattern("'Write {0} for' {1}", "a.po", upper) == "WRITE '{0}' FOR {1}"


def test_an_unpaired_quotation_mark_does_not_hide_an_argument():
    assert pattern("Press 'Go' for {0}", "a.properties", saying("Mit 'Los zu X1")) == (
        "Mit ’Los zu {0}"
    )


def test_quoted_braces_do_not_move_into_a_choice():
    content = "a={0,choice,1#a file|1<{0} files} in '{'home'}'"
    done = WordByWord().file(content, "a.properties")
    assert done.content.decode() == content.replace(" in ", " IN ")
    assert [each.code for each in done.warnings] == ["untranslated"]


def test_quotation_marks_that_move_into_a_choice_open_and_close():
    file = "é=é\na={0,choice,1#one file|1<{0} files} in ''{1}''\n"
    assert WordByWord().text(file, "a.properties").count("IN ‘{1}’") == 2
