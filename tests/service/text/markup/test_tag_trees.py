"""Arbitrary tag trees through a tiny model, whose alignments are as good as random."""

import re
from collections import Counter
from itertools import count, pairwise
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

seeded = settings(derandomize=True, deadline=None, max_examples=60)

WORDS = ["the house", "Red", "green car", "It is old.", "Why?", "(see)", "é", "😀", "{name}", "7"]
SPACING = [" ", " ", " ", ", ", ". ", "\n", "\r\n  "]
REFERENCES = ["&amp;", "&lt;", "&#160;", "&#233;"]
# Each § becomes a number, so that no two tags are alike.
COMMON = [
    '<img id="§" alt="The house"/>',
    '<br id="§"/>',
    "<!--§-->",
    '<code id="§">a <b id="§">b</b></code>',
    '<i id="§" translate="no">Red</i>',
]
LEAVES = {
    "html": [*COMMON, '<wbr id="§"/>', '<script id="§">a</script>'],
    "xml": [*COMMON, '<x id="§"/>', '<bx id="§"/>', '<ex id="§"/>', '<ph id="§">%s</ph>'],
}
NAMES = {"html": ["b", "em", "span", "div"], "xml": ["g", "pc", "mrk", "seg"]}


def joined(parts, most=6):
    return st.lists(parts, max_size=most).map("".join)


def numbered(text):
    numbers = count()
    return re.sub("§", lambda _: str(next(numbers)), text)


def trees(format):
    def elements(children):
        attributes = st.sampled_from(["", "", " title='Red car'", ' lang="en"'])
        return st.builds(
            '<{0} id="§"{1}>{2}</{0}>'.format,
            st.sampled_from(NAMES[format]),
            attributes,
            joined(children),
        )

    leaves = st.sampled_from(WORDS + SPACING) | st.sampled_from(REFERENCES + LEAVES[format])
    return joined(st.recursive(leaves, elements, max_leaves=12), 10).map(numbered)


def translated(zoo, source, format):
    result = zoo.translator("marian").translate(
        source, target="de", format=format, beam_size=1, max_tokens=12, alignment=True
    )
    for side, text in (("source", source), ("target", result.text)):
        sentences = [getattr(each, f"{side}_span") for each in result.sentences]
        links = [getattr(each, side) for each in result.alignment]
        assert all(0 <= start <= end <= len(text) for start, end in sentences + links)
    assert all(a.source_span <= b.source_span for a, b in pairwise(result.sentences))
    return result.text


def inventory(markup):
    """Every element and comment. Parsing fails unless the markup is well formed."""
    root = ElementTree.fromstring(f"<root>{markup}</root>")
    elements = [(each.tag, each.get("id"), *sorted(each.attrib)) for each in root.iter()]
    return Counter(elements + re.findall("<!--.*?-->", markup))


@pytest.mark.parametrize("format", ["html", "xml"])
@seeded
@given(data=st.data())
def test_a_tree_comes_back_well_formed_with_every_tag_once(zoo, format, data):
    source = data.draw(trees(format))
    text = translated(zoo, source, format)
    assert inventory(text) == inventory(source)
    assert 'lang="en"' not in text


PHRASES = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)
LINKS = ["{}", "[{}](u§)", '[{}](u§ "Red")', "![{}](u§)", "<b>{}</b>", "[the house]"]
DELIMITED = ["{}", "**{}**", "_{}_", "~~{}~~", "[*{}*](u§)", "`code§`"]
LAYOUTS = ["{}\n{}", "# {} {}", "> {}\n> {}", "- {}\n- {}", "| {} |\n|-|\n| {} |"]
RENDERER = MarkdownIt().enable("table")


def pages(inline):
    spans = st.builds(str.format, st.sampled_from(inline), PHRASES)
    lines = st.lists(spans, min_size=1, max_size=4).map(" ".join)
    blocks = st.builds(str.format, st.sampled_from(LAYOUTS), lines, lines)
    return st.lists(blocks, min_size=1, max_size=2).map(
        lambda each: numbered("\n\n".join([*each, "[the house]: home"]))
    )


def rendered_tags(markdown):
    html = re.sub(r' (alt|title)="[^"]*"', "", RENDERER.render(markdown))
    return Counter(re.findall("<.*?>", html))


@seeded
@given(pages(LINKS))
def test_markdown_renders_to_the_same_blocks_and_links(zoo, source):
    assert rendered_tags(translated(zoo, source, "markdown")) == rendered_tags(source)


def delimiters(markdown):
    for name, delimiter in (("strong", "**"), ("s", "~~"), ("em", "*")):
        markdown = re.sub(f"</?{name}>", delimiter, markdown)
    return Counter(re.findall(r"`code\d+`|\]\(u\d+\)|(?<!\\)[*~\[]", markdown.replace("_", "*")))


@seeded
@given(pages(DELIMITED))
def test_markdown_keeps_every_delimiter(zoo, source):
    assert delimiters(translated(zoo, source, "markdown")) == delimiters(source)
