import pytest

from tests.support.word_by_word import WordByWord, mirrored, same


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Click [X6X]here[X21X] to go", "go to [X6X]here[X21X] Click"),
        ("read {0}the terms{1} and {2}this{3}.", "{2}this{3} and {0}terms the{1} read."),
        ("%1$sLog in%2$s first", "first %1$sin Log%2$s"),
        ("from {0} to {1}", "{1} to {0} from"),
    ],
)
def test_placeholders_that_hug_words_stay_around_them(text, wanted):
    assert WordByWord(mirrored).text(text, "a.txt") == wanted


def test_a_size_before_its_unit_is_no_tag():
    model = WordByWord()
    model.text("{0}px of page{1}", "a.txt")
    assert model.shown == ["X1 of page X2"]


PAIRS = [
    ("<0>", "</0>"),
    ("<b>", "</b>"),
    ("<link>", "</link>"),
    ("<>", "</>"),
    ("<Warning>", "</>"),
    ("<color=#f00>", "</color>"),
    ("<#ff0000>", "</color>"),
    ("[color=red]", "[/color]"),
    ("[url=https://example.org/a?b=1]", "[/url]"),
    ("[bold red]", "[/]"),
    ("{b}", "{/b}"),
    ("{size=+10}", "{/size}"),
    ("{#link}", "{/link}"),
    ("{\\i1}", "{\\i0}"),
    ("{\\c&H00FF00&\\b1}", "{\\r}"),
    ("{{#link}}", "{{/link}}"),
    ("{{link}}", "{{/link}}"),
    ("{% if new %}", "{% endif %}"),
    ("{startLink}", "{endLink}"),
    ("%{strong_open}", "%{strong_close}"),
    ("%(link_start)s", "%(link_end)s"),
    ("{$START_TAG_SPAN}", "{$CLOSE_TAG_SPAN}"),
    ("%1$s", "%2$s"),
    ("§a", "§r"),
    ("|cFFFF0000", "|r"),
    ("\\C[2]", "\\C[0]"),
    ("\x1b[1m", "\x1b[0m"),
    ("**", "**"),
    ("[", "](https://example.org/a)"),
]


@pytest.mark.parametrize(("opening", "closing"), PAIRS)
def test_a_pair_in_any_syntax_follows_its_words(opening, closing):
    model = WordByWord(mirrored)
    written = model.text(f"take the {opening}blue door{closing} now", "a.txt")
    assert model.shown == ["take the blue door now"]
    assert written == f"now {opening}door blue{closing} the take"


@pytest.mark.parametrize(
    ("name", "content", "pair"),
    [
        ("a.json", '{"a": "@"}', "[b] [/b]"),
        ("a.json", '{"a": "@"}', "<size=20> </size>"),
        ("a.xml", '<resources><string name="a">@</string></resources>', "%1$s %2$s"),
        ("a.po", 'msgid "@"\nmsgstr ""\n', "<b> </b>"),
        ("a.po", '#, python-format\nmsgid "@"\nmsgstr ""\n', "%(a_start)s %(a_end)s"),
        ("a.srt", "1\n00:00:01,000 --> 00:00:04,000\n@\n", "{\\i1} {\\i0}"),
        ("a.html", "<p>@</p>", "{{#link}} {{/link}}"),
        ("a.md", "@\n", "[color=red] [/color]"),
    ],
)
def test_every_format_can_hold_a_typed_pair(name, content, pair):
    opening, closing = pair.split()
    source = content.replace("@", f"take the {opening}blue door{closing} now")
    assert f"now {opening}door blue{closing} the take" in WordByWord(mirrored).text(source, name)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("from {startDate} to {endDate}", ["from X1 to X2"]),
        ("Use <b> and </b> or the <br> tag", ["Use X1 and X2 or the X3 tag"]),
        ("Run <code>make all</code> on <file>", ["Run X1 on X2"]),
        ("<p>Good day</p><p>see you</p>", ["Good day", "see you"]),
        ("Good day<br>See you", ["Good day", "See you"]),
        ("[b]Good day.\nSee you.[/b]", ["Good day.", "See you."]),
        ("[b]Good day[/b]\n[i]See you soon[/i]", ["Good day", "See you soon"]),
        ("Well.{w} See you.", ["Well.", "See you."]),
        ("Hi {% if a %}you{% else %}all{% endif %} now", ["Hi", "you", "all", "now"]),
        ("Page {0}of{1}", ["Page X1 of X2"]),
        ("%1$sから%2$s", ["X1からX2"]),
        ("Use <p> for text and `<br>` for lines", ["Use X1 for text and X2 for lines"]),
        ("Open https://a.org/%1$sdocs%2$s now", ["Open X1 now"]),
        ("x**2 + y**2 is large", ["x**2 + y**2 is large"]),
    ],
)
def test_what_the_model_sees(text, shown):
    model = WordByWord(same)
    assert model.text(text, "a.txt") == text
    assert model.shown == shown


def test_a_pair_that_crosses_an_element_stays_a_placeholder():
    model = WordByWord(same)
    model.text("<p>a {b}big <i>red{/b} dog</i></p>", "a.html")
    assert model.shown == ["a X1 big red X2 dog"]


def test_the_callers_pattern_may_cover_a_pair():
    model = WordByWord(same)
    model.text("Play [b]Blue Door[/b] now", "a.txt", protect=[r"/\[b\].*?\[\/b\]/"])
    assert model.shown == ["Play X1 now"]


def test_a_page_may_speak_of_a_tag():
    model = WordByWord(same)
    model.text("<p>Put &lt;br&gt; between lines</p>", "a.html")
    assert model.shown == ["Put X1 between lines"]
