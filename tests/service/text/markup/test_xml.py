import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze.text.markup.tree import MAX_DEPTH
from tests.service.text.pictures import check_spans, edited, parse_xml, pictures

BLOCKS = [
    ("", []),
    ("<a>One</a> <b>two</b>", ["One", "two"]),
    ("Top <u:b>level</u:b> text", ["Top ⟨level⟩ text"]),
    ('\ufeff<?xml version="1.0" encoding="UTF-16"?>\r\n<a>Café\r\n 😀</a>', ["Café\n😀"]),
    ('<!DOCTYPE a SYSTEM "a>" [<!-- <!ENTITY --><!ELEMENT a ANY>]><a>Hi &own;</a>', ["Hi □"]),
    ("<a>1 &lt; 2 <![CDATA[<b>]]> <?go <a>?><!-- c --></a>", ["1 < 2 □ ··"]),
    ("<g>91 countries </g><g>had plans</g>", ["⟨91 countries ⟩⟨had plans⟩"]),
    ("Rate <x/> of <ph/> <ph>%s</ph><it>a</it>", ["Rate □ of □ □·"]),
    ("<x/> days ago. <x/> Next<x/> one <x ctype='lb'/> two", ["□ days ago. · Next· one\ntwo"]),
    ("(11)<x/>The rate", ["(11)·", "The rate"]),
    ("<bpt>&lt;b></bpt>Big<ept>&lt;/b></ept> <bx/>red<ex/> <sc/>car<ec/>", ["⟨Big⟩ ⟨red⟩ ⟨car⟩"]),
    ("<ex/>A <g>b <bx/>c</g> d<ex/>", ["·A ⟨b ·c⟩ d·"]),
    ("A <em>big</em> <sc>car</sc>", ["A ⟨big⟩ ⟨car⟩"]),
    ('<a its:translate="no">No<b translate="yes">Yes <c translate="no">d</c></b></a>', ["Yes □"]),
    ("<a><script>No</script><p>Run <code>it</code></p></a>", ["Run □"]),
]


@pytest.mark.parametrize(("source", "expected"), BLOCKS)
def test_blocks(source, expected):
    document = parse_xml(source, "de")
    assert pictures(document.blocks) == expected
    check_spans(document)


def test_attributes_language_and_ignored_tags():
    source = "<a xml:lang='en' title='House' id='b'><Keep>No</Keep><keep>Yes</keep></a>"
    document = parse_xml(source, "de", ignore_tags=["Keep"])
    assert pictures(document.attributes + document.blocks) == ["House", "Yes"]
    assert edited(source, document.edits) == source.replace("'en'", "'de'")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("é😀\r\né <b>open", r"<b> is not closed \(line 2, column 3\)"),
        ("<a><b></a></b>", r"<b> is not closed \(line 1, column 4\)"),
        ("<?xml version='1.0'?>é <b>", r"<b> is not closed \(line 1, column 24\)"),
        ("<!-- a\n-->\r\r\né &#1;", r"number is not allowed in XML \(line 3, column 3\)"),
        ("a</b>", "no start tag"),
        ("</fragment><fragment>", "malformed"),
        ("a & b", r"not allowed here \(line 1, column 4\)"),
        ("<a b=c/>", "malformed"),
        ("<a b='1' b='2'/>", "duplicate attribute"),
        ("a \ud800", "malformed"),
        ("<!-- a", "malformed"),
        ("<!DOCTYPE a [", "malformed"),
        ('<!DOCTYPE a [%b;\n<!ENTITY c "d">]><a>&c;</a>', r"entity definitions.*line 2, column 1"),
        ("<a>" * (MAX_DEPTH + 1), f"{MAX_DEPTH} levels"),
    ],
)
def test_refusals(source, message):
    with pytest.raises(InvalidRequestError, match=f"^text: .*{message}"):
        parse_xml(source, "de")


def test_nesting_up_to_the_limit():
    assert len(parse_xml("<a>b" * MAX_DEPTH + "</a>" * MAX_DEPTH, "de").blocks) == 1


def test_even_a_harmless_entity_definition_is_refused():
    with pytest.raises(InvalidRequestError, match="entity definitions"):
        parse_xml('<!DOCTYPE a [<!ENTITY app "Notes">]><a>Go to &app;</a>', "fr")
