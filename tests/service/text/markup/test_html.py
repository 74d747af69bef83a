import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossgaze.errors import InvalidRequestError
from crossgaze.text.markup.tree import MAX_DEPTH
from crossgaze.text.spans import OBJECT
from tests.service.text.pictures import check_spans, edited, parse_html, pictures, spellings

BLOCKS = [
    ("<p>Press the <b>green</b> button.</p>", ["Press the ⟨green⟩ button."]),
    ("<P>One<P>Two <B>big</b><UL><LI>Three<li>Four</UL>", ["One", "Two ⟨big⟩", "Three", "Four"]),
    ("<p>If a < b & x<y, AT&T wins</p>", ["If a < b & x<y, AT&T wins"]),
    ("Use &lt;b&gt;, caf&eacute;, &#x41;, &copy 1 and &odd;", ["Use <b>, café, A, © 1 and □"]),
    ("<!DOCTYPE html><title>A <b> tag</title><body>Hi", ["A <b> tag", "Hi"]),
    ("A<script>'</p>b'</script><style>c</style><pre><b>d</b></pre><textarea>e</textarea>", ["A"]),
    ("Run <code>a <b>b</b></code> or <svg><title>c</title></svg>.", ["Run □ or □."]),
    ('Buy <i translate="no">Red</i> or <i class="a notranslate">Blue</i>', ["Buy □ or □"]),
    ("<div translate=no>No <p>no <b translate=yes>yes</b> no</p></div>End", ["yes", "End"]),
    ("docu<wbr>ment <!-- <p>a --> <img src=a> <input>", ["docu·ment · · ·"]),
    ("Main Street<br>London.<br>the end", ["Main Street", "London.", "the end"]),
    ("The keys <br/>\r\n  are <b>here\r\n\r\n too</b>", ["The keys\nare ⟨here\ntoo⟩"]),
    ("<nav><a>Home</a>\n<a>About</a></nav>", ["⟨Home⟩", "⟨About⟩"]),
    ("<span>Save</span><span>Cancel</span>", ["⟨Save⟩", "⟨Cancel⟩"]),
    ("<b>Very</b> <i>Good</i>", ["⟨Very⟩ ⟨Good⟩"]),
    ("See <b><a>this</a> <a>That</a></b>", ["See ⟨⟨this⟩ ⟨That⟩⟩"]),
    ("<select><option>red<option>green</select>", ["red", "green"]),
    ("<p>One <b>two</i> three</p>", ["One ·two· three"]),
    ('<a href="a>b">Go</a> <?php echo "<p>" ?>', ["⟨Go⟩ □"]),
]


@pytest.mark.parametrize(("source", "expected"), BLOCKS)
def test_blocks(source, expected):
    document = parse_html(source, "de")
    assert pictures(document.blocks) == expected
    check_spans(document)


def test_characters_stand_for_their_spelling():
    document = parse_html("😀 a &amp; b <br>\r\n c <kbd>d</kbd>", "de")
    assert spellings(document, "&") == ["&amp;"]
    assert spellings(document, "\n") == [" <br>\r\n "]
    assert spellings(document, OBJECT) == ["<kbd>d</kbd>"]


def test_attributes_and_language():
    source = (
        "<html LANG=en><img ALT=House title='A &amp; B' src=x><p translate=no lang=en title=No></p>"
        '<pre lang="c"></pre><textarea placeholder="Name"></textarea><i xml:lang="en" alt="">'
    )
    document = parse_html(source, "de")
    assert pictures(document.attributes) == ["House", "A & B", "Name"]
    assert edited(source, document.edits) == (
        source.replace("LANG=en", 'LANG="de"').replace("House", '"House"').replace('"en"', '"de"')
    )


def test_escapes_suit_the_quoting():
    document = parse_html("<p title='a' alt=b>c", "de")
    text = "<&\"'"
    assert [edited(text, b.syntax.escape(text)) for b in document.attributes + document.blocks] == [
        '&lt;&amp;"&#39;',
        "&lt;&amp;&quot;'",
        "&lt;&amp;\"'",
    ]


def test_ignored_tags():
    document = parse_html("<h1>No</h1>Buy <B>Red</B>", "de", ignore_tags=["h1", "b"])
    assert pictures(document.blocks) == ["Buy □"]


def test_nesting_limit():
    assert len(parse_html("<b>" * MAX_DEPTH + "a", "de").blocks) == 1
    with pytest.raises(InvalidRequestError, match=rf"text: .* {MAX_DEPTH} .*line 2, column 1\)"):
        parse_html("<b>" * MAX_DEPTH + "\r\n<b>", "de")


@pytest.mark.parametrize(
    "unit", ["<p><b>a", "<li><p>a", "<tr><td><i>a", "<dt><dd>a", "<option>a", "<a>a", "<h1>a"]
)
def test_implied_end_tags_are_not_nesting(unit):
    assert len(parse_html(unit * 2 * MAX_DEPTH, "de").blocks) == 2 * MAX_DEPTH


SCRAPS = (
    "<p> </p> <b> </b> <br> <a </a> <code> </code> <li> <!-- --> <script> </script> < > / = \" ' "
    "&amp; & alt= lang= translate=no translate=yes word Word 😀"
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from([*SCRAPS.split(), " ", "\r\n"]), max_size=30).map("".join))
def test_tag_soup_gives_sound_spans(source):
    check_spans(parse_html(source, "de"))
