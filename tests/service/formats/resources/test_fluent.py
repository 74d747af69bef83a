"""Fluent's files, read back with Fluent's own parser and runtime."""

import pytest
from fluent.runtime import FluentBundle, FluentResource
from fluent.syntax import ast, parse

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.support.word_by_word import WordByWord, mirrored, same, saying, swapping, upper

APP = """\
### The whole file.

-brand-name = Thunder Mail
    .gender = masculine
-inbox = inbox

## A group.

# Variables: $name
hello=Hello, {$name}, welcome to { -brand-name }.
open =
    .label = Open the { -inbox }
    .accesskey = O
    .style = min-width: 30em
help = Read <a data-l10n-name="guide">the guide</a> first.
    .title = Since { DATETIME($day, month: "long") }
notes =
      This is a long sentence that
      runs over two lines.

        {"*"} An item{" "}
files = You have { $count ->
    [0] no files
    [one] { $count } file
   *[other] { $count } files
} in the folder.
"""
FILES = "a =\n    { $n ->\n        [one] { $n } file\n       *[other] { $n } files\n    }\n"


def translated(content, change=upper, **fields):
    text = WordByWord(change).text(content, "app.ftl", **fields)
    assert not [each for each in parse(text).body if isinstance(each, ast.Junk)], text
    return text


def shown(text, language="de", **variables):
    bundle = FluentBundle([language], use_isolating=False)
    bundle.add_resource(FluentResource(text))
    result, errors = bundle.format_pattern(bundle.get_message("a").value, variables)
    assert not errors
    return result


def keys(text):
    [select] = [each for each in parse(text).body[0].value.elements if hasattr(each, "expression")]
    variants = select.expression.variants
    return " ".join("*" * x.default + (getattr(x.key, "name", "") or x.key.value) for x in variants)


def test_only_the_words_of_patterns_change():
    assert translated(APP) == (
        APP[: APP.index("-inbox")]
        + """\
-inbox = INBOX

## A group.

# Variables: $name
hello=HELLO, {$name}, WELCOME TO { -brand-name }.
open =
    .label = OPEN THE { -inbox }
    .accesskey = O
    .style = min-width: 30em
help = READ <a data-l10n-name="guide">THE GUIDE</a> FIRST.
    .title = SINCE { DATETIME($day, month: "long") }
notes =
      THIS IS A LONG SENTENCE THAT
      RUNS OVER TWO LINES.

        {"*"} AN ITEM{" "}
files = { $count ->
        [0] YOU HAVE NO FILES IN THE FOLDER.
        [one] YOU HAVE { $count } FILE IN THE FOLDER.
       *[other] YOU HAVE { $count } FILES IN THE FOLDER.
    }
"""
    )


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")],
)
def test_however_it_is_saved(encoding, line_end):
    def saved(text):
        return text.rstrip().replace("\n", line_end).encode(encoding)

    assert WordByWord(same).file(saved(APP), "a.ftl").content == saved(APP)
    assert WordByWord().file(saved(APP), "a.ftl").content == saved(translated(APP))


@pytest.mark.parametrize(
    "attribute",
    [
        ".accessKey = o",
        ".buttonaccesskeyaccept = a",
        ".key = k",
        "\ntools-commandkey-inspector = I",
        ".keycode = Delete",
        ".modifiers = accel shift",
        ".accesskey =\n  { PLATFORM() ->\n    [macos] e\n   *[other] o\n  }",
    ],
)
def test_an_attribute_that_is_no_prose_stays(attribute):
    assert translated(f"a = go\n {attribute}\n") == f"a = GO\n {attribute}\n"


def test_what_is_left_is_listed_and_a_glossary_may_translate_a_brand():
    done = WordByWord().file(APP, "a.ftl")
    assert [(each.key, each.reason) for each in done.left] == [
        ("-brand-name", "brand name"),
        ("-brand-name.gender", "identifier"),
        ("open.accesskey", "keyboard shortcut"),
        ("open.style", "code"),
    ]
    assert "= Donnerpost" in translated(APP, same, glossary={"Thunder Mail": "Donnerpost"})


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (FILES, "ru", "one few many *other"),
        (FILES, "ar", "zero one two few many *other"),
        (FILES, "ja", "*other"),
        (FILES.replace("[one] { $n }", "[one] One"), "ru", "1 one few many *other"),
        (FILES.replace("[one] { $n }", "[1] One"), "de", "1 *other"),
        (FILES.replace("[one] { $n }", "[one] { $name }"), "ja", "1 *other"),
        (FILES.replace("[one]", "[zero] None\n[one]"), "de", "zero one *other"),
        (FILES.replace("[one]", "*[one]").replace("*[other]", "[other]"), "ja", "*other"),
        (FILES.replace(" [one]", "*[one]").replace("*[oth", "[oth"), "ru", "*one few many other"),
        (FILES.replace("$n ->", 'NUMBER($n, type: "ordinal") ->'), "ru", "*other"),
        ("a = { $n ->\n *[other] { $n } files\n}", "ru", "one few many *other"),
        ("a = { $state ->\n [0] off\n [1] on\n *[other] odd\n}", "ru", "0 1 *other"),
        ("a = { $who ->\n [male] his\n *[other] their\n}", "ru", "male *other"),
    ],
)
def test_a_plural_gets_the_targets_categories(source, target, expected):
    assert keys(translated(source, target=target)) == expected


@pytest.mark.parametrize("count", ["$n", "NUMBER($n)", "$formatted"])
def test_each_form_is_shown_a_number_that_takes_it(count):
    model = WordByWord()
    model.file(FILES.replace("{ $n }", f"{{ {count} }}"), "a.ftl", target="ru")
    assert sorted(model.shown) == ["1 file", "2.5 files", "23 files", "37 files"]


@pytest.mark.parametrize(
    "source",
    [
        'a = Go. Delete { $n } file{ $n ->\n [one] {""}\n *[other] s\n} now? Go on.',
        "a = { $n ->\n [one] One file\n *[other] { $n } files\n} of "
        "{ $who ->\n [f] hers\n *[m] his\n}",
        "a = { $n ->\n [0] No\n *[other] { $n }\n} { $n ->\n [one] file\n *[other] files\n}",
        "a = { $who ->\n [f] She has { $n ->\n [one] a cat\n *[other] { $n } cats\n }"
        "\n *[m] He\n}.",
        "a = { $n ->\n [1] This\n *[other] These\n} { $n ->\n [one] file\n *[other] files\n}",
        "a = { { $n ->\n [one] { $n } day\n  is left.\n *[other] { $n } days\n  are left.\n} }",
    ],
)
def test_variants_in_whole_sentences_show_what_the_source_shows(source):
    text = translated(source, target="ru")
    for variables in ({"n": n, "who": who} for n in (0, 1, 2, 5) for who in "fm"):
        assert shown(text, "ru", **variables) == shown(source, "en", **variables).upper()


def test_only_the_sentence_with_a_select_is_repeated():
    source = "a = Look. We found { $n ->\n [one] a file\n *[other] some files\n} there. Stop."
    model = WordByWord()
    text = model.text(source, "a.ftl")
    assert {"We found a file there.", "We found some files there."} <= set(model.shown)
    assert (text.count("LOOK"), text.count("STOP")) == (1, 1)


def test_a_pair_of_tags_stays_within_each_variant():
    source = "a = <b>Look. We found { $n ->\n [one] a file\n *[other] files\n}</b> there."
    assert translated(source).count("<b>LOOK. WE FOUND") == 2


def test_a_sentence_with_too_many_cases_is_warned_of():
    selects = (FILES[4:].replace("$n", f"${name}").strip() for name in "bcd")
    done = WordByWord().file(f"a = {' and '.join(selects)}", "a.ftl", target="ar")
    assert shown(done.content.decode(), "ar", b=1, c=2, d=3) == "1 FILE AND 2 FILES AND 3 FILES"
    assert ["each of its variants alone" in each.message for each in done.warnings] == [True]


def test_tags_and_placeables_move_with_their_words():
    source = 'a = { $who } likes <a data-l10n-name="x" href="{ $url }">red</a> cars\n'
    expected = 'a = cars <a data-l10n-name="x" href="{ $url }">red</a> likes { $who }\n'
    assert translated(source, mirrored) == expected


@pytest.mark.parametrize("text", ["[neu] hier", "* neu", ".NET hier", "a { b", "a } {b} c"])
@pytest.mark.parametrize(
    "source",
    [
        "a = Go there",
        "a =\n  Go there",
        "a = { $n ->\n *[x] Go there\n}",
        "a = Go there\n\n  Go there",
    ],
)
def test_a_translation_that_looks_like_syntax_is_shown_as_it_is(source, text):
    plain = WordByWord(saying(text)).text("Go there", "a.txt")
    assert set(shown(translated(source, saying(text)), n="x").split("\n\n")) == {plain}


@pytest.mark.parametrize("wrap", ["a = {}", "a = {{ $n ->\n *[x] {}\n}}"])
def test_a_wrapped_line_may_start_with_a_bracket(wrap):
    source = wrap.format("This is the text of a\n  long line and it ends.")
    table = dict.fromkeys(["of", "a", "long", "line"], "[x]")
    assert "\n[x]" in shown(translated(source, swapping(table)), n="x")


def test_a_repeated_message_or_attribute_keeps_its_own_text():
    source = "a = go\n .b = on\n .b = off\na = stay\n"
    assert translated(source) == "a = GO\n .b = ON\n .b = OFF\na = STAY\n"


def test_string_literals_stay():
    source = 'a = Type {"{"}name{"}"} for 5{"\\u00A0"}km or { "exit now" }{""}\n'
    assert (
        translated(source) == 'a = TYPE {"{"}name{"}"} FOR 5{"\\u00A0"}KM OR { "exit now" }{""}\n'
    )
    [warning] = WordByWord().file('a = Say { "this is a text" }', "a.ftl").warnings
    assert "string literal" in warning.message


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a = Go\nb = Go { $n\nc = Go", "line 2: expected a }"),
        ("a = Go }", "line 1: a } closes nothing"),
        ("a = Go\n\t.label = Go", "line 2: .* not tabs"),
        ("a = Go\n  [on] there", "line 2: expected a comment or a Fluent message"),
        ("a = { $n ->\n [one] a\n [other] b\n}", r"line 1: .* a \* before one"),
        ("a = { $n ->\n *[one]\n}", "line 2: a variant is empty"),
        ("a = " + "{" * 500, "nested more than 20"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(source, cause):
    with pytest.raises(UnreadableFileError, match=cause):
        translated(source)


@pytest.mark.parametrize(
    "source",
    [
        "Dear <#if user??>friend</#if>",
        "greeting = Hello ${user.name}",
        "[#ftl]\nHello",
        "<p>Hello</p>",
    ],
)
def test_freemarker_is_refused_unless_a_format_is_given(source):
    with pytest.raises(InvalidRequestError, match="seems to be a FreeMarker template"):
        translated(source)
    assert WordByWord(same).text(source, "a.ftl", format="text") == source


def test_a_price_and_a_mention_are_no_freemarker():
    source = "# ${x}\na = Pay ${$n}, ${fee} or ${NUMBER($n)} to <@{$user}> in <#{$room}>\n"
    assert translated(source, same) == source


def test_a_file_in_parts_gives_the_same_result(monkeypatch):
    whole = translated(APP, target="ru")
    monkeypatch.setattr("crossgaze.formats.resources.limits.PART", 60)
    assert translated(APP, target="ru") == whole
