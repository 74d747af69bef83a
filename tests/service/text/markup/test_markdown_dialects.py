import pytest

from tests.service.text.pictures import check_spans, parse_markdown, pictures
from tests.support.word_by_word import WordByWord

BLOCKS = [
    # Obsidian and docsify
    ("> [!tip]- The title\n> and the body", ["The title", "and the body"]),
    ("> [!NOTE|style:flat]\n> One\n> two", ["One\ntwo"]),
    ("!> One\n\n?> Two\n\n>! Three", ["One", "Two", "Three"]),
    ("It is small. ^block-id", ["It is small. ·"]),
    ("It is ==very small== if a == b and c==d", ["It is ⟨very small⟩ if a == b and c==d"]),
    ("It is %%a hidden note%% small", ["It is · small"]),
    ("status:: not done\nowner:: the team", ["not done", "the team"]),
    # Lines that are no part of one sentence
    ("Title: the house\nDate: today\nor later", ["Title: the house", "Date: today\nor later"]),
    ("| one | two |\n| three | four |", ["| one | two |", "| three | four |"]),
    # Spans, and links that CommonMark does not read
    ("The [red house]{.underline} is old", ["The ⟨red house⟩ is old"]),
    ('The :abbr[house]{title="A"} and :kbd[the key]', ["The ⟨house⟩ and ⟨the key⟩"]),
    ("Read [the guide](my guide.md) first", ["Read ⟨the guide⟩ first"]),
    ("See ![the house](a.png =100x200) here", ["See · here"]),
    ("Read [the guide][defined elsewhere] first", ["Read ⟨the guide⟩ first"]),
    ("Use rows[first][last], [1][2] or [it](and more)", None),
    ("[Draft][the guide](a.md)", ["[Draft]⟨the guide⟩"]),
    # Formulas
    (r"Take \(f(x) = 1\), \(x\), \[a^2\] and $`b`$", ["Take □, □, □ and □"]),
    (r"It is old \(see above\) \[the editor\]", ["It is old (see above) [the editor]"]),
    ("One\n\\[\na\n- b \\text{ for all}\n\\]\nTwo", ["One", "Two"]),
    ("\\begin{align*}\na &= b\n\n\\text{the rest}\n\\end{align*}\n\nYes", ["Yes"]),
    # MyST, Nuxt, VitePress and DocFX
    ("(my-label)=\n# The garden", ["The garden"]),
    (":::{note} The title\n:class: dropdown\nThe body\n:::", ["The title", "The body"]),
    ("```{note}\n:class: tip\n- One\n```\nTwo\n\n```{code}\nno\n```", ["One", "Two"]),
    ("````{admonition} The title\nOne\n```\nno\n```\n````\nTwo", ["The title", "One", "Two"]),
    ('::card{icon="a"}\nOne\n::\n\n::video[The film]{#a}', ["One", "The film"]),
    ("[[toc]]\n\n[[_TOC_]]\n\n<<< @/a.js{2} [the file]\n\nYes", ["Yes"]),
    ('[!INCLUDE [the intro](a.md)]\n\n> [!div class="next"]\n> [Go on](a)', ["⟨Go on⟩"]),
    # Pelican and MultiMarkdown
    ("Title: The house\nSlug: the-house\nStatus: draft\n\nOne", ["The house", "One"]),
    (
        "title: One\ntags: red, old\n    new\nsummary: Two\n    Three\nFour",
        ["One", "Two", "Three", "Four"],
    ),
    ("\ufeffTitle: One\nDate: 2021-05-06\nAuthor: Jo van der Berg", ["One"]),
    ("One\n\nTitle: Two\nTags: three", ["One", "Title: Two", "Tags: three"]),
    # kramdown and Python-Markdown
    ('<div markdown="1">\n- The **red** one\n- Two\n</div>', ["The ⟨red⟩ one", "Two"]),
    ('<div markdown translate="no">\nNo\n</div>\n\nYes', ["Yes"]),
]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(("source", "expected"), BLOCKS)
def test_blocks(source, expected, line_end):
    document = parse_markdown(source.replace("\n", line_end), "de")
    assert pictures(document.blocks) == (expected or [source])
    check_spans(document)


def test_a_grid_table_stays_and_is_warned_of():
    table = "+-------+-----+\n| house | red |\n+=======+=====+\n| door  | old |\n+-------+-----+\n"
    result = WordByWord().file(table + "\nThe end", "a.md")
    assert result.content.decode() == table + "\nTHE END"
    assert [each[:2] for each in result.warnings] == [(1, "untranslated")]


def test_a_component_s_text_is_translated_in_either_quotes():
    page = """<Card title='The house' text="The door" icon="home" />"""
    expected = """<Card title='THE HOUSE' text="THE DOOR" icon="home" />"""
    assert WordByWord().text(page, "a.mdx") == expected


@pytest.mark.parametrize("name", ["a.md", "a.mdx"])
@pytest.mark.parametrize(
    "code",
    [
        '<CodeBlock language="sh">\nmake clean\n\nmake all\n</CodeBlock>',
        "<CodeBlock>make clean</CodeBlock>",
        "- <SyntaxHighlighter>\n  make clean\n  </SyntaxHighlighter>",
        pytest.param(
            "<Code>\n" + ("make clean " * 9 + "\n\n") * 500 + "</Code>", id="longer than a window"
        ),
    ],
)
def test_what_a_component_for_code_holds_stays(code, name):
    page = "one <Code>two</Code> three\n\n@@\n\nfour".replace("@@", code)
    assert WordByWord().text(page, name) == f"ONE <Code>two</Code> THREE\n\n{code}\n\nFOUR"


def test_a_component_for_code_that_never_ends_keeps_no_text():
    assert WordByWord().text("<CodeBlock>\n\none", "a.mdx") == "<CodeBlock>\n\nONE"


@pytest.mark.parametrize(
    ("definition", "wanted"),
    [
        ('[a]: /b "the house"', '[a]: /b "THE HOUSE"'),
        ("[a]: <b c>\n  'the \\'old\\' house'", "[a]: <b c>\n  'THE \\'OLD\\' HOUSE'"),
        ("> [a]:\n> /b (the house)", "> [a]:\n> /b (THE HOUSE)"),
        ("[//]: # (a note to the editor)", None),
        ('[note]: <> "a note to the editor"', None),
    ],
)
def test_the_title_of_a_link_s_definition_is_translated(definition, wanted):
    assert WordByWord().text(f"one\n\n{definition}\n", "a.md") == f"ONE\n\n{wanted or definition}\n"
