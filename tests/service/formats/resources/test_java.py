"""Java's .properties files and MessageFormat patterns."""

import pytest

from tests.service.formats.resources.translating import ELIDING, translated
from tests.support.word_by_word import WordByWord, same, swapping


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
