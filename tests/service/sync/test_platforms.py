"""What each platform demands of the files that `sync` writes and checks."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.service.formats.documents.office_builder import parts_of
from tests.service.formats.documents.test_slide_fitting import shape, size
from tests.service.formats.documents.test_slides import SLIDE, deck
from tests.support.programs import find_program

ANDROID = ("values/strings.xml", "values-{lang}/strings.xml")
GERMAN = "values-de/strings.xml"
APOSTROPHES = [
    ("geht's", True),
    ("geht&apos;s", True),
    ("<![CDATA[geht's]]>", True),
    ('"a" geht\'s', True),
    ("geht\\\\'s", True),
    ('"<b>geht\'s</b>"', True),
    ("geht\\'s", False),
    ('"geht\'s"', False),
    ("geht’s <u a='b'>gut</u><!-- it's -->", False),
]


def strings(*texts):
    own = "".join(f'  <string name="s{at}">{each}</string>\n' for at, each in enumerate(texts))
    return f"<resources>\n{own}</resources>\n"


@pytest.mark.parametrize(("text", "is_broken"), APOSTROPHES)
def test_a_check_finds_the_apostrophes_that_aapt2_refuses(project, text, is_broken):
    project.write(ANDROID[0], strings("go"))
    project.sync(*ANDROID)
    project.edit(GERMAN, "GO", text)
    project.sync(*ANDROID)
    assert ("apostrophe" in project.sync(*ANDROID, "--check", status=is_broken).err) == is_broken
    built = subprocess.run([find_program("aapt2"), "compile", GERMAN, "-o", "."])
    assert bool(built.returncode) == is_broken


@pytest.mark.parametrize(
    "head",
    ["", "<!DOCTYPE resources>\n", '<!-- ] -->\n<!DOCTYPE resources [\n  <!ENTITY own "]>">\n]>\n'],
)
def test_a_translated_file_gains_the_entities_that_it_comes_to_use(project, head):
    doctype = '<!DOCTYPE resources [<!ENTITY app "Notes"><!ENTITY pro "&app; Pro">]>\n'
    project.write(ANDROID[0], doctype + strings("go", "open &pro;"))
    project.write(GERMAN, f'<?xml version="1.0"?>\n{head}{strings("Los")}')
    project.sync(*ANDROID)
    assert [each.text for each in ElementTree.parse(GERMAN).getroot()] == ["Los", "OPEN Notes Pro"]
    project.sync(*ANDROID, "--check")
    project.edit(GERMAN, "OPEN &pro;", "OPEN &por;")
    assert "&por;, which is not declared" in project.sync(*ANDROID, "--check", status=1).err


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.json", '{"": "go", "a": "stay"}'),
        ("a.json", '{"": {"b": "go"}, "a": "stay"}'),
        ("a.json", '{"b": {"": "go"}, "a": "stay"}'),
        ("a.yml", 'en-001:\n  "": go\n  a: stay\n'),
        ("a.properties", "=go\na=stay\n"),
        ("a.strings", '"" = "go";\n"a" = "stay";\n'),
        ("a.xcstrings", '{"sourceLanguage": "en", "strings": {"": {}, "go": {}, "stay": {}}}'),
    ],
)
def test_an_empty_key_keeps_a_person_s_translation(project, name, source):
    project.write(f"en/{name}", source)
    project.sync("en", "{lang}/{path}")
    project.edit(f"de/{name}", "GO", "Los")
    project.edit(f"en/{name}", "stay", "wait")
    project.sync("en", "{lang}/{path}")
    project.sync("en", "{lang}/{path}", "--check")
    done = project.read(f"de/{name}")
    assert (done.count("Los"), done.count("WAIT"), "GO" in done) == (1, 1, False)
    assert "en-001" not in done


@pytest.mark.parametrize("target", ["de", "fr", "ru", "ja"])
@pytest.mark.parametrize("one", ["One day", "Yesterday"])
def test_flutter_s_plurals_pass_a_check(project, one, target):
    project.write("en.arb", f'{{"a": "{{n, plural, =1{{{one}}} other{{{{n}} days}}}}"}}')
    project.sync("en.arb", "{lang}.arb", to=target)
    project.sync("en.arb", "{lang}.arb", "--check", to=target)
    text = project.json(f"{target}.arb")["a"]
    assert text.count("=1 {") + text.count("one {") == 1


def test_a_synced_slide_is_fitted_and_then_needs_nothing(project):
    Path("en.pptx").write_bytes(deck(shape(size(140, 32))))
    project.sync("en.pptx", "{lang}.pptx")
    assert "normAutofit fontScale" in parts_of(Path("de.pptx").read_bytes())[SLIDE]
    project.sync("en.pptx", "{lang}.pptx", "--check")
