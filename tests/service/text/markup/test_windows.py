"""A document that is read a window at a time gives what it would if it were read whole."""

import random
import re
import tracemalloc

import pytest

from benchmarks.support.large_files import SHAPES, large_file
from crossgaze import InvalidRequestError
from crossgaze.chunks import TranslatedChunk
from crossgaze.formats.file_types import kind_of
from crossgaze.formats.filter import Report
from crossgaze.text import sizes
from crossgaze.text.markup import TextFormat
from crossgaze.translator import source_file
from tests.service.text.pictures import parsed, pictures
from tests.support.checkpoints import SENTENCES
from tests.support.word_by_word import WordByWord

SCRAPS = {
    "text": ["{} ", "{} ", "{}\n", "\n{}\t", "Dr. {} {{name}} ", "- {}\r\n", "\n\n", "{}   "],
    "html": [
        *["{} ", "<b>{}</b> ", "{} &amp; <br>\n", '<img alt="{}" lang=en> ', "<i>{} <u>so</u></i>"],
        *["<p>{}", "<ul><li><a>Home</a><a>Back</a></ul>", "<pre><b>{}</b></pre>", "<!-- {} -->"],
    ],
    "xml": ["{} ", "<g>{}</g> ", "<bx/>{}<ex/> ", '<a title="{}"/>', "<code><b>{}</b></code>"],
    "markdown": [
        *["{} ", "**{}** ", '[{}](/a "Hello.") ', "`{}` ", "[late] {}\n", "{}\n"],
        *["\n\n# {}\n", "\n- {}\n  - so\n\n    {}\n", "\n> 1. {}\n>    so\n", "\n\n<div>\n{}\n\n"],
        *["\n```\n{}\n\n- a\n```\n", "\n\n| a | b |\n| - | - |\n" + "| {} | c |\n" * 9],
    ],
}
_WRAPPERS = {"xml": "<doc>So {}</doc>", "html": "So {}", "markdown": "{}\n\n[late]: /b\n"}


def document(name, seed, scraps=60):
    """Every other one is a single block, from the scraps that end none."""
    chance = random.Random(seed)
    kinds = SCRAPS[name][: 5 if seed % 2 else None]
    parts = (chance.choice(kinds).format(*chance.choices(SENTENCES, k=9)) for _ in range(scraps))
    return _WRAPPERS.get(name, "{}").format("".join(parts))


@pytest.fixture
def narrow(monkeypatch):
    def shrink():
        for name, size in {
            "PIECE": 120,
            "SECTION": 500,
            "MARGIN": 400,
            "LOOKAHEAD": 4000,
            "OPENING": 4000,
        }.items():
            monkeypatch.setattr(sizes, name, size)

    return shrink


def outline(source, name):
    """Each block's visible characters and tags, by their spans, however it was handed on."""
    found = parsed(source, name=name)
    blocks, spans = [], []
    for block in found.blocks:
        letters = zip(block.content.text, block.content.starts, block.content.ends, strict=True)
        spans += [(start, end, each) for each, start, end in letters if not each.isspace()]
        spans += [(*code.span, f"<{code.kind}>") for code in block.codes]
        if not block.unfinished:
            blocks += [sorted(spans)] * any(re.match(r"[^<\ufffc]", x) for _, _, x in spans)
            spans = []
    return blocks, sorted(each.content.starts[0] for each in found.attributes), sorted(found.edits)


@pytest.mark.parametrize("name", SCRAPS)
def test_blocks_do_not_depend_on_the_window(narrow, name):
    sources = [document(name, seed) for seed in range(30)]
    whole = [outline(source, name) for source in sources]
    narrow()
    assert len(list(TextFormat(name).parse(sources[1], "de").read())) > 3
    for source, expected in zip(sources, whole, strict=True):
        assert outline(source, name) == expected, source


@pytest.mark.parametrize("name", SCRAPS)
def test_results_do_not_depend_on_the_window(zoo, narrow, monkeypatch, name):
    texts = [document(name, seed, scraps=40) for seed in range(4)]
    fields = {"source": "en", "target": "de", "format": name, "beam_size": 1, "max_tokens": 5}
    translator = zoo.translator("t5", "int8")

    def results():
        return [
            (each.text, each.warnings, [(x.source_span, x.target_span) for x in each.sentences])
            for each in translator.translate(texts, **fields)
        ]

    whole = results()
    narrow()
    monkeypatch.setattr("crossgaze.chunks._KEPT_UNPACKED", 0)
    assert results() == whole


@pytest.mark.parametrize(
    "block",
    [
        "```\n" + "Not this.\n" * 200 + "```",
        "- a\n\n" + "      Not this.\n" * 200,
        "1.\n" + "   # -\n" * 200 + "       Not this.\n",
        "<script>\n" + "Not this.\n\n" * 200 + "</script>",
        "> <!--\n" + "> Not this.\n" * 200 + "> -->",
        f"[image]: <data:image/png;base64,{'Not+this' * 500}>",
        f"![a](data:image/png;base64,{'Not+this' * 500})",
        "{{< highlight go >}}\n" + "Not this.\n\n" * 200 + "{{< /highlight >}}",
        "{{< code\n  file=a.go\n>}}\n" + "Not this.\n\n" * 200 + "{{< /code >}}",
        "- {% highlight c %}\n" + "  Not this.\n\n" * 200 + "  {% endhighlight %}",
        "> {% comment %}\n" + "> Not this.\n" * 200 + "> {% endcomment %}",
        "{% comment %}\n" + "Not this. " * 200 + "{% endcomment %}" + " {% a %}" * 200,
        "{% raw %}\n```\n" + "Not this.\n\n" * 200 + "```\n{% endraw %}",
    ],
    ids=[
        *["fence", "indented", "in an item", "script", "quoted comment", "definition", "image"],
        *["shortcode", "tag of three lines", "tag in an item", "quoted tag", "long line", "raw"],
    ],
)
def test_markdown_code_that_outlasts_a_window_stays_code(narrow, block):
    narrow()
    found = parsed(f"Before.\n\n{block}\n\nAfter.", name="markdown")
    wording = "".join(each.content.text for each in found.blocks)
    assert "this" not in wording and wording.startswith("Before.") and wording.endswith("After.")


@pytest.mark.parametrize("later", ["", "{{< code >}}\nNot this.\n{{< /code >}}"])
def test_a_shortcode_without_an_end_holds_nothing(narrow, later):
    narrow()
    found = parsed("{{< code a.go >}}\n\n" + "Yes.\n\n" * 200 + later, name="markdown")
    assert pictures(found.blocks) == ["Yes."] * 200


@pytest.mark.parametrize(
    ("opening", "indent", "heads"),
    [
        ('!!! note "Head"\n    One.', 4, ["Head"]),
        ('=== "Head"\n\n    ??? tip\n        One.', 8, ["Head"]),
        ('- === "Head"\n      One.', 6, ["Head"]),
        ("- Head\n-\n  One.", 2, ["Head"]),
        ("[^a]: One.", 4, []),
        ("[^a]:\n    One.", 4, []),
        ("[^a]: - One.", 8, []),
        ("Head\n: One.", 2, ["Head"]),
        ("Head\n\n  ~ One.", 4, ["Head"]),
        ("Head\n: Two.\n\nTerm\n:   - One.", 6, ["Head", "Two.", "Term"]),
        ("Head\n: Two.\n\n  -\n    One.", 4, ["Head", "Two."]),
        ("Head\n: Two.\n\nTerm\n  : One.", 4, ["Head", "Two.", "Term"]),
        ("1.  Head\n    : One.", 6, ["Head"]),
        ("[^a]: Head\n    : One.", 6, ["Head"]),
        ("Head\n: !!! note\n      One.", 6, ["Head"]),
    ],
    ids=[
        *["admonition", "tab", "tab in an item", "item below its bullet"],
        *["footnote", "footnote below its label"],
        *["item in a footnote", "definition", "indented definition", "item in a definition"],
        *["lone bullet in a definition", "unevenly indented definitions"],
        *["definition in an item", "definition in a footnote", "admonition in a definition"],
    ],
)
def test_a_markdown_window_may_start_inside_an_indented_body(narrow, opening, indent, heads):
    lines = [
        "Text.",
        "",
        "    Code.",
        "",
        "Term",
        ": Two",
        "  lines.",
        "",
        "```",
        "Code.",
        "```",
        "",
    ]
    body = "".join(f"{' ' * indent}{line}\n" for line in lines) * 6
    expected = [*heads, "One.", *["Text.", "Term", "Two\nlines."] * 6, "After."]

    def read(shift):
        source = "\n" * shift + f"{opening}\n\n{body}After.\n\n    Code.\n"
        return pictures(parsed(source, name="markdown").blocks)

    assert read(0) == expected
    narrow()
    for shift in range(50):  # so that a window starts at each kind of line
        assert read(shift) == expected, shift


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (f"See [this](/{'a-b.' * 25_000}).", ["See ⟨this⟩."]),
        (f"See ![](data:image/svg+xml;utf8,{'r(1)' * 25_000}).", ["See ·."]),
        (f"See <img src='{'a b ' * 25_000}'>.", ["See ·."]),
        (f"$${'a + ' * 25_000}b$$", []),
        (
            f"| ![](/{'a' * 20_000}) | Name | ![](/{'a' * 20_000}) |\n|-|-|-|\n| a | b |",
            ["Name", "a", "b"],
        ),
    ],
    ids=["link", "image", "tag", "formula", "heading of a table"],
)
def test_one_very_long_piece_of_markdown_is_seen_whole(source, expected):
    assert pictures(parsed(source, name="markdown").blocks) == expected


@pytest.mark.parametrize(("opening", "closing"), [("<style>", "</STYLE>"), ("<!--", "-->")])
def test_an_html_block_may_end_in_the_middle_of_a_very_long_line(opening, closing):
    line = f"{opening}{'a{b:c}' * 3000}{closing}<img src='{'A' * 20_000}'>"
    found = parsed(f"{line}\n\n# Title\n\n```\ncode\n```\n", name="markdown")
    assert pictures(found.blocks) == ["Title"]


def test_an_endless_sentence_is_cut_with_warnings_that_cover_it(zoo, narrow):
    narrow()
    text = "the cat sleeps on the mat and " * 400 + "that is all."
    result = zoo.translator("t5").translate(text, target="de", beam_size=1, max_tokens=1)
    read = " ".join(text[slice(*each.source_span)] for each in result.sentences)
    split = [each.source_span for each in result.warnings if each.code == "long_sentence_split"]
    assert read == text == " ".join(text[slice(*span)] for span in split)


def test_much_that_needs_no_model_keeps_its_place(zoo):
    page = '<p lang="en">1</p>' * 5000
    result = zoo.translator("t5").translate(f"{page}Hello.{page}", target="de", format="html")
    hello = zoo.translator("t5").translate("Hello.", target="de").text
    assert result.text == f"{page}{hello}{page}".replace('"en"', '"de"')


@pytest.mark.parametrize("name", SHAPES)
@pytest.mark.slow
def test_reading_a_file_takes_memory_by_its_text_and_not_by_its_structure(narrow, name):
    def peak(size):
        content = large_file(name, size)
        tracemalloc.start()
        try:
            kind = kind_of(name, None, content)
            file = kind.filter(source_file(kind, name, content, {"target": "de"}))
            source = file.source_units()
            assert sum(1 for each in source.units() for _ in each.document.read()) > 0
            file.write(map(TranslatedChunk.unchanged, source.units()), Report())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    narrow()
    peak(1000)  # compiles the patterns
    # With an emoji, the text alone is four bytes for each byte. Whole trees took 22 to 136.
    assert (peak(90_000) - peak(30_000)) / 60_000 < 18


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("html", f'<img alt="{"a " * 50_001}">', "the attribute alt has over 100000 characters"),
        ("html", f"<a {'b=c ' * 10_001}>", "a tag has over 10000 attributes"),
        ("markdown", "> <div>\n" + f"> {'a' * 999}\n" * 1001, "HTML in a quotation has over"),
    ],
    ids=["value", "attributes", "quotation"],
)
def test_what_cannot_be_read_in_windows_is_refused(name, source, cause):
    with pytest.raises(InvalidRequestError, match=cause):
        parsed(source, name=name)


@pytest.mark.parametrize(
    ("name", "fault", "lines", "most_heard"),
    [
        ("xml", "</b>", 30_000, 0),
        ("html", "<b>" * 300, 5000, 0),
        ("html", "<b>" * 300, 30_000, 2000),
    ],
)
def test_a_fault_at_the_end_is_found_long_before_the_translation_gets_there(
    zoo, name, fault, lines, most_heard
):
    heard, fields = [], {"source": "en", "target": "de", "beam_size": 1, "max_tokens": 1}
    with pytest.raises(InvalidRequestError, match=f"line {lines + 1}"):
        text = "<p>Hello.</p>\n" * lines + fault
        zoo.translator("t5").translate(text, format=name, on_sentence=heard.append, **fields)
    assert bool(heard) == bool(most_heard) and len(heard) <= most_heard


def test_a_long_file_is_not_judged_to_be_in_the_target_language_by_its_opening():
    german = "<p>Wir sind gestern mit dem letzten Zug nach Hause gefahren.</p>" * 2500
    page = german + "<p>Nobody knows why the river is so low this year.</p>" * 100
    assert "NOBODY KNOWS" in WordByWord().text(page, "a.html", source="auto")
    assert WordByWord().text(german, "a.html", source="auto") == german
