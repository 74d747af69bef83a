import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from crossgaze.errors import InvalidRequestError
from crossgaze.text.markup.tree import MAX_DEPTH
from tests.service.text.pictures import check_spans, edited, parse_markdown, pictures, spellings

BLOCKS = [
    ("# The garden {#id} #\n\nTwo\n===\n\n## ##", ["The garden", "Two"]),
    ("\ufeff---\ntitle: No\n---\nYes", ["Yes"]),
    ("```\nno\n```\n\n    no\n\n[no]: a 'No'\n\n$$\nx\n$$\n\nYes", ["Yes"]),
    ("- Read the [manual](a_(b).md).\n- [x] Run `` a`b ``.", ["Read the ⟨manual⟩.", "Run □."]),
    ("***Very* big** ~~old~~ _car_ 2 * 3 a_b_c", ["⟨⟨Very⟩ big⟩ ⟨old⟩ ⟨car⟩ 2 * 3 a_b_c"]),
    (r"\*not\* &amp; &odd; <https://a.b> <a@b.c> [1]", ["*not* & □ □ □ [1]"]),
    ("> [!NOTE]\n> One\n> two  \n> Three\\\nFour", ["One\ntwo", "Three", "Four"]),
    ("> | > a | b \\| c |\n> |---|:-:|\n> d | `e` f", ["> a", "b | c", "d", "□ f"]),
    ("Fact.[^1]\n\n[^1]: Source\n[^2]: Other one", ["Fact.·", "Source", "Other one"]),
    ("A <b>big</b> <code>*x*</code> <!-- *c* --> car", ["A ⟨big⟩ □ · car"]),
    ("> <p>One *a*\n> two</p>\n\nThree", ["One *a*\ntwo", "Three"]),
    ('<div translate="no">\n\nNo *no*\n\n</div>\n\nYes', ["Yes"]),
    ("{{ _a_ }} ${b*c} %.*f http://a.b/_c_/*d*/e", ["□ ${b*c} %.*f http://a.b/_c_/*d*/e"]),
    ("**See http://a.b/c_d**, [http://a.b](c)", ["⟨See http://a.b/c_d⟩, ⟨http://a.b⟩"]),
    (":::tip\nUse it\n:::", ["Use it"]),
    (":::tip[A b]\nc\n:::\n\nTerm\n:   One\n\n    Two", ["A b", "c", "Term", "One", "Two"]),
    ("export const a = '('\n\nYes\n\nimport the goods", ["Yes", "import the goods"]),
    ("{% highlight c %}\nno\n\nno\n{% endhighlight %}\nYes", ["Yes"]),
    ("A {{< highlight go >}}no *no*{{< /highlight >}} b", ["A □ b"]),
    ("A {{< b >}}c{{< /b >}} [d](e){ .f } ++ctrl+a++ $g$", ["A ⟨c⟩ ⟨d⟩ □ □"]),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("source", "expected"), BLOCKS)
def test_blocks(source, expected, line_end):
    document = parse_markdown(source.replace("\n", line_end), "de")
    assert pictures(document.blocks) == expected
    check_spans(document)


def test_a_soft_break_takes_in_the_next_prefix():
    assert spellings(parse_markdown("> - a \r\n>   b\r\nc", "de"), "\n") == [" \r\n>   ", "\r\n"]


def test_alt_text_and_titles():
    document = parse_markdown('See [![A *red* car](a.png "Big \\"one\\"")](b (Home)) here', "de")
    assert pictures(document.blocks) == ["See ⟨·⟩ here"]
    assert pictures(document.attributes) == ["A ⟨red⟩ car", 'Big "one"', "Home"]
    assert edited('"a" (b) *', document.attributes[1].syntax.escape('"a" (b) *')) == r"\"a\" (b) *"


def test_references_keep_their_labels():
    definitions = "\n\n[car]: a\n[1]: b"
    source = "A [Car], [car][], ![car], [it][car], [1], [bus]" + definitions
    document = parse_markdown(source, "de")
    assert pictures(document.blocks) == ["A ⟨Car⟩, ⟨car⟩, ·, ⟨it⟩, □, [bus]"]
    assert edited(source, document.edits) == (
        "A [Car][Car], [car][car], ![car][car], [it][car], [1], [bus]" + definitions
    )


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("a", "snake_case, 2 * 3 < 7, A&B, a|b, [1], ~5, C:\\dir, {{ _a_ }}", None),
        ("a", "*a* `b` <c> &amp; [d](e)", r"\*a\* \`b\` \<c> \&amp; \[d\](e)"),
        ("a", "1. Mai", r"1\. Mai"),
        ("a", "# eins", r"\# eins"),
        ("a\n\n[b]: c", "[B]", r"\[B\]"),
        ("# a", "1. Mai #", r"1. Mai \#"),
        ("|a|\n|-|", "- a|b", r"- a\|b"),
    ],
)
def test_escape_is_minimal(source, text, expected):
    escape = parse_markdown(source, "de").blocks[0].syntax.escape
    assert edited(text, escape(text)) == (expected or text)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (">" * (MAX_DEPTH + 1) + " a", f"{MAX_DEPTH} levels"),
        ("- " * MAX_DEPTH + "a", f"{MAX_DEPTH} levels"),
        ("*a " * MAX_DEPTH + "b* " * MAX_DEPTH, f"{MAX_DEPTH} levels"),
        ("> # a\nb\n" * 2000, "tangled"),
    ],
    ids=["quotes", "lists", "emphasis", "lazy lines"],
)
def test_refusals(source, message):
    with pytest.raises(InvalidRequestError, match=f"^text: .*{message}.*line"):
        parse_markdown(source, "de")


def soup(scraps):
    return st.lists(st.sampled_from([*scraps.split(), " ", " "]), max_size=25).map("".join)


seeded = settings(derandomize=True, deadline=None, max_examples=300)


@seeded
@given(soup(r"* ** _ __ ` [ ] ](u) [r] a b . \ &amp;"))
def test_inline_markup_agrees_with_markdown_it(text):
    source = f"Go {text} on\n\n[r]: u"
    html = MarkdownIt().render(source)
    for pattern, sign in [("</?p>|\n", ""), ("<code>.*?</code>", "□"), ("</.*?>", "⟩")]:
        html = re.sub(pattern, sign, html)
    expected = re.sub("<.*?>", "⟨", html).replace("&amp;", "&").replace("⟨⟩", "·")
    assert pictures(parse_markdown(source, "de").blocks) == [expected]


@seeded
@given(soup(r"* _ ~ ` [ ] ( ) : < > # - + 1. ! a r \ & amp; |").map(str.strip).filter(bool))
def test_escaped_text_is_only_text(text):
    escape = parse_markdown("a\n\n[r]: u", "de").blocks[0].syntax.escape
    tokens = MarkdownIt().enable("strikethrough").parse(edited(text, escape(text)) + "\n\n[r]: u")
    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(child.type, child.content) for child in tokens[1].children] == [("text", text)]


@seeded
@given(soup(r"¶ ¶ ¶ → > - # | |-| * ` ![ [ ] ](u) ](u→'a') <b> </b> <div> <pre> <!-- --> a \ ==="))
def test_any_text_gives_sound_spans(text):
    check_spans(parse_markdown(text.replace("¶", "\r\n").replace("→", "\t"), "de"))


@pytest.mark.parametrize(
    ("matter", "expected"),
    [
        ("+++\ntitle = '''It's red'''\n+++", ["It's red"]),
        ("---\ntitle: '''Tis red'\n---", ["'Tis red"]),
        ('---\ntitle: "Caf\\u00e9\\nand \\"tea\\" \\U0001F600"\n---', ['Café and "tea" □']),
        ("---\ntitle: 2024\ndescription: null\n---", []),
        ("---\ndescription:\n  - one\n  - two\n---", []),
    ],
)
def test_front_matter_gives_only_its_strings_and_as_they_are_meant(matter, expected):
    found = parse_markdown(matter, front_matter=True)
    assert pictures(found.blocks) == expected and not found.edits
