"""HTML and XML as templates, documentation tools and feeds write them."""

import pytest

from tests.service.text.pictures import check_spans, edited, parse_html, parse_xml, pictures
from tests.support.word_by_word import WordByWord, mirrored, saying

HTML = [
    ("Hello <%= user.name %>, and <?= $other ?>.", ["Hello □, and □."]),
    ("<% if a > b %>One<% else %>two<% end %> <%# a note %>", ["One", "two"]),
    ("<x-a>Red house</x-a>\n<x-b>buy <x-c>it</x-c></x-b>", ["Red house", "buy ⟨it⟩"]),
    ("The <ruby>red<rp>(<rt>old<rp>)</ruby> house", ["The ⟨red···⟩ house"]),
    ("If a <% b, then c", ["If a <% b, then c"]),
    ('<input <?php if ($a > 1) echo "on"; ?> size=1>Name', ["·Name"]),
    ('<a title="{% trans "Home page" %}" {% if a > b %}id=c{% endif %}>Go</a>', ["⟨Go⟩"]),
    ('The <span class="katex"><span>sin</span></span> of <tt>the file</tt>', ["The □ of □"]),
    ('<div class="mermaid">A --> B</div><td class="a blob-code">return it</td>Yes', ["Yes"]),
    ('<p class="math">One</p><p class="skiptranslate">No</p>', ["One"]),
    ("<svg><style>no</style><text>One</text><text>two</text></svg>", ["One", "two"]),
    ("Go <svg><path/></svg> on<svg><metadata>no</metadata><text>Yes</text>", ["Go □ on", "Yes"]),
    ('<p lang=en>She said <span lang="de">guten Tag</span> twice', ["She said □ twice"]),
    ('<body lang=en><blockquote lang="la">Veni</blockquote><div lang="de">Ja', ["Ja"]),
    ('<p lang=de>One <span lang="EN-US">two</span> <i lang="de">three</i>', ["One ⟨two⟩ ⟨three⟩"]),
    ('Read it in <a hreflang="de" lang="de">Deutsch</a>', ["Read it in □"]),
]
XML = [
    ("<a>Items:<ul><li>one</li><li>two</li></ul></a>", ["Items:", "one", "two"]),
    ("<note>Take care<p>it is wet</p></note>", ["Take care", "it is wet"]),
    ("<item>With:<item>a pipe;</item><item>a tap.</item></item>", ["With:", "a pipe;", "a tap."]),
    ("<r><on>true</on><id>main-menu</id><userKey>red</userKey><paid>red</paid></r>", ["red"]),
    ("<r><date>Mon, 06 Sep 2021 16:45:00 GMT</date><p>It is <b>true</b></p></r>", ["It is ⟨true⟩"]),
    ("<hi>One <hi>two</hi></hi>", ["One ⟨two⟩"]),
    ("Click <p>here</p> now", ["Click ⟨here⟩ now"]),
    ("<s>It is small.<break/>It is old.</s>", ["It is small.·", "It is old."]),
    ("<p>Run <command>make it</command> in <filepath>build</filepath></p>", ["Run □ in □"]),
    ("<r><command>Open it</command><codeblock>no</codeblock></r>", ["Open it"]),
]


@pytest.mark.parametrize(
    ("parse", "source", "expected"),
    [(parse_html, *each) for each in HTML] + [(parse_xml, *each) for each in XML],
)
def test_blocks(parse, source, expected):
    document = parse(source, "fr")
    assert pictures(document.blocks) == expected
    check_spans(document)


def test_a_foreign_phrase_keeps_its_language():
    source = '<p lang="en">She said <i lang="de">ja</i></p>'
    assert edited(source, parse_html(source, "fr").edits) == source.replace('"en"', '"fr"')


def test_attributes_that_people_read_or_hear():
    source = (
        '<meta name=keywords content="one"><meta itemprop=description content="two">'
        '<th abbr="three" aria-description="four" aria-controls="no">'
    )
    assert pictures(parse_html(source).attributes) == ["one", "two", "three", "four"]


def test_code_in_an_attribute_is_not_escaped():
    page = '<a title="Go to <?php echo $a["b"]; ?>">on</a>'
    assert WordByWord().text(page, "a.html") == '<a title="GO TO <?php echo $a["b"]; ?>">ON</a>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Red house", ["Red house"]),
        ("publish", []),
        ("It&#8217;s a red one\n\nand the next", ["It’s a red one", "and the next"]),
        ("\nvar a = 1; // set it now\nrun(a, b);\n", []),
    ],
)
def test_the_prose_in_cdata_is_translated_if_its_element_is_named(content, expected):
    page = f"<r><c:a><![CDATA[{content}]]></c:a><b><![CDATA[This one is kept.]]></b></r>"
    model = WordByWord()
    done = model.file(page, "a.xml", translate_tags=["c:a"])
    assert model.shown == expected
    assert "translate_tags" in done.warnings[-1].message


def test_the_tags_in_a_feed_s_article_move_with_their_words():
    feed = "<item><![CDATA[<p>one <b>two</b> three four</p><p>five &amp; six</p>]]></item>"
    assert WordByWord(mirrored).text(feed, "a.xml", translate_tags=["item"]) == (
        "<item><![CDATA[<p>four three <b>two</b> one</p><p>six &amp; five</p>]]></item>"
    )


def test_a_translation_cannot_end_its_cdata_section():
    result = WordByWord(saying("a [b]]> c")).text(
        "<a><![CDATA[One [two]] three]]></a>", "a.xml", translate_tags=["a"]
    )
    assert result == "<a><![CDATA[A [b]]]]><![CDATA[> c]]></a>"


@pytest.mark.parametrize(
    ("page", "expected", "is_warned"),
    [
        ('Say <i lang="fr">oui</i> now', 'SAY <i lang="de">OUI</i> NOW', False),
        ('<b data-tooltip="Go" data-id="go">', '<b data-tooltip="GO" data-id="go">', False),
        ("<pre>\nDear all, this is a letter.</pre>", None, True),
        ("<pre>make -j all the files now</pre>", None, False),
    ],
)
def test_prose_that_is_left_is_warned_of(page, expected, is_warned):
    result = WordByWord().file(page, "a.html")
    assert result.content.decode() == (expected or page)
    assert [each[1] for each in result.warnings] == ["untranslated"] * is_warned
