"""The same formatted paragraph is translated alike in every format.

A paragraph here is a list of nodes: a string, or a pair of a format and more nodes. What comes
back is read by parsers that are not ours, as a list of characters, each with its formats.
"""

import html
import random
import re
from functools import cache
from html.parser import HTMLParser
from itertools import groupby, pairwise
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.service.formats.documents import test_open_document as odf
from tests.service.formats.documents import test_slides as slides
from tests.service.formats.documents import test_word as word
from tests.service.formats.documents.office_builder import local, parts_of
from tests.support.word_by_word import WordByWord, mirrored, same, swapping, upper

# A link's format is its address, such as "u7".
TAGS = {"bold": "b", "italic": "i", "raised": "sup"}


def characters(nodes, formats=frozenset()):
    found = []
    for node in nodes:
        if isinstance(node, str):
            found += [(each, formats) for each in node]
        else:
            found += characters(node[1], formats | {node[0]})
    return found


def runs(nodes):
    for formats, own in groupby(characters(nodes), lambda each: each[1]):
        for text in filter(None, re.split("(\n)", "".join(each for each, _ in own))):
            yield text, formats


def address(formats):
    return min(formats - TAGS.keys(), default="")


def with_links(nodes, write_run, write_link):
    groups = groupby(runs(nodes), lambda each: address(each[1]))
    inners = ((link, "".join(write_run(*each) for each in own)) for link, own in groups)
    return "".join(write_link(link, inner) if link else inner for link, inner in inners)


def nested(nodes, line_break, wrap):
    return "".join(
        html.escape(node, quote=False).replace("\n", line_break)
        if isinstance(node, str)
        else wrap(node[0], nested(node[1], line_break, wrap))
        for node in nodes
    )


def read_elements(paragraph, meaning, formats=frozenset()):
    """`meaning` gives an element's formats, or the text that it stands for."""
    found = [(each, formats) for each in paragraph.text or ""]
    for child in paragraph:
        own = meaning(child, {local(name): value for name, value in child.attrib.items()})
        if isinstance(own, str):
            found += [(each, formats) for each in own]
        else:
            found += read_elements(child, meaning, formats | own)
        found += [(each, formats) for each in child.tail or ""]
    return found


class Word:
    name = "a.docx"
    properties = {"bold": word.BOLD, "italic": word.ITALIC, "raised": word.RAISED}  # noqa: RUF012

    def write(self, paragraphs):
        def run(text, formats):
            own = "".join(xml for name, xml in self.properties.items() if name in formats)
            return word.BREAK if text == "\n" else word.run(html.escape(text), own)

        link = '<w:hyperlink w:anchor="{}">{}</w:hyperlink>'.format
        return word.document("".join(f"<w:p>{with_links(x, run, link)}</w:p>" for x in paragraphs))

    def read(self, content):
        def meaning(element, attributes):
            names = {"b": "bold", "i": "italic", "vertAlign": "raised"}
            own = {names.get(local(each.tag)) for each in element.iterfind("{*}rPr/*")}
            return "\n" if local(element.tag) == "br" else {*own, attributes.get("anchor")} - {None}

        root = ElementTree.fromstring(parts_of(content)[word.MAIN])
        return [read_elements(each, meaning) for each in root.iterfind(".//{*}p")]


class PowerPoint:
    name = "a.pptx"

    def write(self, paragraphs):
        def run(text, formats):
            names = {"bold": 'b="1"', "italic": 'i="1"', "raised": 'baseline="30000"'}
            own = " ".join(xml for name, xml in names.items() if name in formats)
            link = f'<a:hlinkClick r:id="{address(formats)}"/>' * bool(address(formats))
            line_break = f"<a:br><a:rPr>{link}</a:rPr></a:br>"
            return line_break if text == "\n" else slides.run(html.escape(text), own, link)

        shapes = (slides.shape(*(run(*each) for each in runs(x))) for x in paragraphs)
        return slides.deck("".join(shapes))

    def read(self, content):
        def meaning(element, _):
            names = {"b": "bold", "i": "italic", "baseline": "raised"}
            own = {names.get(name) for each in element.iterfind("{*}rPr") for name in each.attrib}
            links = element.iterfind("{*}rPr/{*}hlinkClick")
            own |= {value for each in links for value in each.attrib.values()}
            return "\n" if local(element.tag) == "br" else own - {None}

        root = ElementTree.fromstring(parts_of(content)[slides.SLIDE])
        return [read_elements(each, meaning) for each in root.iterfind(".//{*}p")]


class OpenDocument:
    name = "a.odt"
    styles = {"bold": "B", "italic": "I", "raised": "Up"}  # noqa: RUF012

    def write(self, paragraphs):
        def run(text, formats):
            xml = "<text:line-break/>" if text == "\n" else html.escape(text)
            for name in sorted(formats & TAGS.keys()):
                xml = odf.span(self.styles[name], xml)
            return xml

        inners = (with_links(x, run, lambda to, inner: odf.link(inner, to)) for x in paragraphs)
        return odf.document("".join(map(odf.p, inners)))

    def read(self, content):
        def meaning(element, attributes):
            own = {name for name, it in self.styles.items() if it == attributes.get("style-name")}
            spaces = {"line-break": "\n", "s": " " * int(attributes.get("c", 1))}
            return spaces.get(local(element.tag), {*own, attributes.get("href")} - {None})

        root = ElementTree.fromstring(parts_of(content)["content.xml"])
        return [read_elements(each, meaning) for each in root.iterfind(".//{*}p")]


class HtmlReader(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.paragraphs, self._open = [], []
        self.feed(page)
        assert not self._open

    def handle_starttag(self, tag, attributes):
        names = {"strong": "bold", "em": "italic"} | {it: name for name, it in TAGS.items()}
        if tag == "br":
            self.paragraphs[-1].append(("\n", frozenset()))
            return
        self.paragraphs += [[]] * (tag == "p")
        self._open.append((tag, names.get(tag) or dict(attributes).get("href")))

    def handle_endtag(self, tag):
        assert tag == "br" or self._open.pop()[0] == tag

    def handle_data(self, data):
        formats = frozenset(name for _, name in self._open if name)
        for each in data.replace("\n", ""):
            self.paragraphs[-1].append((each, formats))


def html_element(name, inner):
    tag = TAGS.get(name)
    return f"<{tag}>{inner}</{tag}>" if tag else f'<a href="{name}">{inner}</a>'


class Html:
    name = "a.html"

    def write(self, paragraphs):
        return "\n".join(f"<p>{nested(each, '<br>', html_element)}</p>" for each in paragraphs)

    def read(self, content):
        return HtmlReader(content.decode()).paragraphs


class Markdown:
    name = "a.md"

    def write(self, paragraphs):
        return "\n\n".join(map(self._paragraph, paragraphs))

    def _paragraph(self, nodes):
        """With HTML for emphasis only if Markdown's own would not be read where it stands."""
        for forms in ({"bold": "**{}**", "italic": "*{}*"}, {}):

            def wrap(name, inner, forms=forms):
                if name not in TAGS:
                    return f"[{inner}]({name})"
                return forms[name].format(inner) if name in forms else html_element(name, inner)

            text = nested(nodes, "\\\n", wrap)
            if list(map(seen, self.read(text.encode()))) == [seen(characters(nodes))]:
                return text
        raise AssertionError(nodes)

    def read(self, content):
        return HtmlReader(MarkdownIt().render(content.decode())).paragraphs


class Xliff:
    name = "a.xlf"
    types = {"bold": "bold", "italic": "italic", "raised": "x-html-sup"}  # noqa: RUF012

    def write(self, paragraphs):
        def wrap(name, inner):
            return f'<g id="{name}" ctype="{self.types.get(name, "link")}">{inner}</g>'

        sources = (nested(each, '<x id="0" ctype="lb"/>', wrap) for each in paragraphs)
        unit = '<trans-unit id="{}"><source>{}</source></trans-unit>\n'
        units = "".join(unit.format(*each) for each in enumerate(sources))
        return (
            f'<xliff version="1.2"><file source-language="en"><body>{units}</body></file></xliff>'
        )

    def read(self, content):
        def meaning(element, attributes):
            return "\n" if element.tag == "x" else {attributes["id"]}

        targets = ElementTree.fromstring(content).iter("target")
        return [read_elements(each, meaning) for each in targets]


FORMATS = [Word(), PowerPoint(), OpenDocument(), Html(), Markdown(), Xliff()]
every_format = pytest.mark.parametrize("format", FORMATS, ids=lambda each: each.name)


def seen(paragraph):
    """As runs of text. Bold or a link cannot be seen on a space."""
    plain = ((text, frozenset() if text.isspace() else own) for text, own in paragraph)
    return [
        ("".join(text for text, _ in run), *sorted(own))
        for own, run in groupby(plain, lambda each: each[1])
    ]


def translated(format, paragraphs, change):
    """What the model is shown, the paragraphs that come back, and the number of warnings."""
    model = WordByWord(change)
    done = model.file(format.write(paragraphs), format.name, target="ja")  # it writes 1,250.5 too
    return model.shown, format.read(done.content), len(done.warnings)


WORDS = """apple bridge castle dragon engine forest garden harbour island jungle kettle lemon
    mirror needle orange pencil quarry river silver tunnel""".split()  # noqa: SIM905
NUMBERS = ["100", "2024", "3.75", "1,250", "10:45", "-68"]
RAISED = [("1", "st", ""), ("22", "nd", ""), ("10", "3", ""), ("H", "2", "O"), ("note", "7", "")]


def random_sentence(chance, links):
    """It starts with plain words, and no word stands in it twice."""
    words = chance.sample(WORDS, chance.randint(5, 9))
    first, second, last = words.pop().title(), words.pop(), words.pop()
    others = chance.sample(NUMBERS, chance.randint(0, 2)) + chance.sample(
        "&<>", chance.randint(0, 1)
    )
    atoms = []  # a format may start or end between any two
    for at, token in enumerate([*chance.sample(words + others, len(words + others)), last]):
        atoms += chance.choices(" \xa0\n", [20, 1, token.isalpha() and at > 0])
        atoms += token
    if chance.random() < 0.4:
        base, raised, rest = chance.choice(RAISED)
        spaces = [at for at, each in enumerate(atoms) if each == " "]
        at = chance.choice(spaces or [0])
        atoms[at:at] = [" ", [base, ("raised", [raised]), rest]]
    start = [first] if chance.random() < 0.7 else [("bold", [first[0]]), first[1:]]
    return [*start, f" {second}", *formatted(chance, atoms, ["bold", "italic", "link"], links), "."]


def formatted(chance, atoms, names, links):
    """Put some formats around runs of the atoms, and others within those."""
    edges = range(len(atoms) + 1)
    at_words = [at for at in edges if " " in atoms[max(at - 1, 0) : at + 1]]
    count = 2 * chance.randint(0, len(names))
    cuts = sorted(chance.choice(chance.choice([edges, at_words or edges])) for _ in range(count))
    nodes, done = [], 0
    for start, end in zip(cuts[::2], cuts[1::2], strict=True):
        while start < end and atoms[start] in (" ", "\xa0", "\n"):
            start += 1
        while start < end and atoms[end - 1] in (" ", "\xa0", "\n"):
            end -= 1
        name = chance.choice(names)
        # Two that touch would be one in a format of runs.
        if start == end or (nodes and start == done and name == nodes[-1][0]):
            continue
        inner = formatted(chance, atoms[start:end], [x for x in names if x != name], links)
        nodes += [*flat(atoms[done:start]), (f"u{next(links)}" if name == "link" else name, inner)]
        done = end
    return nodes + flat(atoms[done:])


def flat(atoms):
    return [node for atom in atoms for node in ([atom] if isinstance(atom, str) else atom)]


@cache
def random_paragraphs(seed):
    chance, links = random.Random(seed), iter(range(10_000))
    paragraphs = []
    for _ in range(40):
        nodes = random_sentence(chance, links)
        if chance.random() < 0.3:
            nodes += [chance.choice(" \n"), *random_sentence(chance, links)]
        label = [chance.choice(["a)", "B", ("bold", ["c."])]), "\n"]
        paragraphs.append(label + nodes if chance.random() < 0.1 else nodes)
    return paragraphs


@cache
def outcome(format, seed, change):
    return translated(format, random_paragraphs(seed), change)


def formats_by_word(paragraph):
    """For each word of letters that stands once in a paragraph, the formats of its letters."""
    found = list(re.finditer(r"(?<!\w)(?i:[a-z]{4,})(?!\w)", "".join(x for x, _ in paragraph)))
    words = [each[0].lower() for each in found]
    return {
        text: {own for _, own in paragraph[slice(*each.span())]}
        for text, each in zip(words, found, strict=True)
        if words.count(text) == 1 and each[0].lower() in WORDS
    }


SEEDS = (0, 3)


@every_format
@pytest.mark.parametrize("seed", SEEDS)
def test_the_model_is_shown_the_same_text(format, seed):
    shown = outcome(format, seed, same)[0]
    assert shown == outcome(FORMATS[0], seed, same)[0]
    for nodes in random_paragraphs(seed):
        paragraph = characters(nodes)
        if not any("raised" in own for _, own in paragraph):
            text = " ".join("".join(each for each, _ in paragraph).split())
            assert set(re.findall(r"[A-Z][a-z].*?\.(?!\d)", text)) <= set(shown)


@every_format
@pytest.mark.parametrize("seed", SEEDS)
def test_a_copy_has_the_same_text_and_formatting(format, seed):
    expected = [seen(characters(each)) for each in random_paragraphs(seed)]
    assert list(map(seen, outcome(format, seed, same)[1])) == expected


@every_format
@pytest.mark.parametrize("change", [upper, mirrored])
@pytest.mark.parametrize("seed", SEEDS)
def test_new_words_take_the_formatting_of_the_old(format, seed, change):
    _, paragraphs, warnings = outcome(format, seed, change)
    _, in_word, warnings_in_word = outcome(FORMATS[0], seed, change)
    assert warnings == warnings_in_word
    for nodes, after, other in zip(random_paragraphs(seed), paragraphs, in_word, strict=True):
        assert seen(after) == seen(other), nodes
        before = characters(nodes)
        letters = [
            sorted(x.upper() for x, _ in each if not x.isspace()) for each in (before, after)
        ]
        assert letters[0] == letters[1]
        assert seen(after) != seen(before)
        has_drop_capital = any(
            a.isupper() and b.islower() and "bold" in own for (a, own), (b, _) in pairwise(before)
        )
        old, new = formats_by_word(before), formats_by_word(after)
        for text in old.keys() & new.keys() if not has_drop_capital else ():
            assert len(new[text]) == 1 and new[text] <= old[text], nodes


def one(format, nodes, change):
    shown, [paragraph], warnings = translated(format, [nodes], change)
    assert not warnings
    return shown, seen(paragraph)


@every_format
@pytest.mark.parametrize("number", ["1|00", "1,|000", "1|,000", "3.|5", "10:|30", "-|5"])
def test_a_number_is_whole_whichever_end_of_a_format_lies_in_it(format, number):
    (head, tail), whole = number.split("|"), number.replace("|", "")
    assert one(format, [f"It costs {head}", ("bold", [f"{tail} euros"]), " now."], upper) == (
        [f"It costs {whole} euros now."],
        [("IT COSTS ",), (whole, "bold"), (" ",), ("EUROS", "bold"), (" NOW.",)],
    )
    assert one(format, ["It is ", ("bold", [f"at {head}"]), f"{tail} now."], upper) == (
        [f"It is at {whole} now."],
        [("IT IS ",), ("AT", "bold"), (" ",), (whole, "bold"), (" NOW.",)],
    )


@every_format
def test_a_lone_letter_is_a_label_unless_it_is_speech(format):
    shown, paragraphs, _ = translated(format, [["a)"], ["I?"], ["Some words"]], upper)
    assert shown == ["I?", "Some words"]
    assert seen(paragraphs[0]) == [("a)",)]


@every_format
@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ("1er", [("The 1",), ("er", "raised"), (" day.",)]),
        ("1º", [("The 1º day.",)]),
        ("erste", [("The erste day.",)]),
    ],
)
def test_an_ordinal_s_ending_is_raised_if_the_translation_has_one(format, new, expected):
    nodes = ["The 1", ("raised", ["st"]), " day."]
    assert one(format, nodes, swapping({"1st": new})) == (["The 1st day."], expected)


@every_format
def test_a_drop_capital_goes_to_the_first_letter(format):
    nodes = [("bold", ["O"]), "nce upon ", ("italic", ["time"]), "."]
    assert one(format, nodes, mirrored) == (
        ["Once upon time."],
        [("t", "bold"), ("ime", "italic"), (" upon Once.",)],
    )


@every_format
def test_a_word_in_two_formats_lends_neither_to_its_neighbours(format):
    nodes = ["They are ", ("italic", ["un"]), ("bold", ["happy"]), " today."]
    assert one(format, nodes, upper)[1] == [("THEY ARE ",), ("UNHAPPY", "bold"), (" TODAY.",)]


@every_format
def test_a_link_that_loses_its_part_of_a_word_is_warned_of(format):
    nodes = ["See the ", ("u1", ["hand"]), ("u2", ["books"]), " now."]
    _, [paragraph], warnings = translated(format, [nodes], upper)
    assert (seen(paragraph), warnings) == ([("SEE THE ",), ("HANDBOOKS", "u2"), (" NOW.",)], 1)


@every_format
def test_the_links_of_a_menu_are_translated_one_by_one(format):
    nodes = [("u1", ["Our ", ("bold", ["home"])]), " ", ("u2", ["about us"])]
    assert one(format, nodes, upper)[0] == ["Our home", "about us"]


@every_format
@pytest.mark.parametrize("text", ["<g 0>", "0<number 1>", "</0>", "&#160;", "\ufffc", "\ue000"])
def test_text_that_looks_like_a_code_stays_text(format, text):
    nodes = [f"Type {text} and ", ("bold", ["go"]), "."]
    expected = [(f"Type {text} and ",), ("run", "bold"), (".",)]
    assert one(format, nodes, swapping({"go": "run"}))[1] == expected


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.json"])
def test_the_rules_hold_in_subtitles_and_app_strings(name):
    def file(text):
        cue = f"1\n00:00:01,000 --> 00:00:09,000\n{text}\n"
        files = {"a.srt": cue, "a.vtt": "WEBVTT\n\n" + cue.replace(",", ".")}
        return files.get(name, f'{{"key": "{text}"}}')

    model = WordByWord(upper)
    written = model.text(file("<b>P</b>ay 1<i>00 euros</i> now."), name)
    assert model.shown == ["Pay 100 euros now."]
    assert written == file("<b>P</b>AY <i>100 EUROS</i> NOW.")


def test_word_s_framed_drop_capital_is_the_next_paragraph_s_first_letter():
    frame = '<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>'
    body = word.paragraph(frame, word.run("O", word.BOLD)) + word.paragraph("nce upon time.")
    done = word.translated(body, mirrored)
    assert done.shown == ["Once upon time."]
    assert word.sketches(done) == ["b[t]", "ime upon Once."]


@every_format
@pytest.mark.parametrize("base", [["note", ("raised", ["7"])], ["1", ("raised", ["st"])]])
def test_a_note_s_number_is_not_shown_even_after_other_raised_text(format, base):
    nodes = ["See ", *base, ("bold", [("raised", ["8"])]), " now."]
    shown, written = one(format, nodes, swapping({"See": "Sieh"}))
    assert not re.search("[78]", shown[0])
    assert written == seen(characters(["Sieh ", *nodes[1:]]))


@every_format
@pytest.mark.parametrize(
    ("head", "raised", "expected"),
    [
        ("M", "lle", [("SEE MLLE NOW.",)]),
        ("up", "wards", [("SEE ",), ("UPWARDS", "raised"), (" NOW.",)]),
    ],
)
def test_a_few_raised_letters_do_not_raise_their_word(format, head, raised, expected):
    assert one(format, [f"See {head}", ("raised", [raised]), " now."], upper)[1] == expected


def test_a_code_counts_as_one_character_and_a_report_shows_its_text(tmp_path):
    body = word.paragraph(
        "See page ", word.field("PAGEREF a", "12345"), word.run(" now.", word.BOLD)
    )
    done = WordByWord().file(word.document(body), "a.docx", report=tmp_path / "a.html")
    assert done.characters == len("See page # [now.]")
    assert "See page 12345 now." in (tmp_path / "a.html").read_text()


@every_format
def test_a_note_s_number_may_be_a_link(format):
    nodes = ["Cats eat.", ("u1", [("raised", ["1"])]), " Dogs run."]
    assert one(format, nodes, upper) == (
        ["Cats eat.", "Dogs run."],
        [("CATS EAT.",), ("1", "raised", "u1"), (" DOGS RUN.",)],
    )


@every_format
def test_emphasis_among_digits_leaves_them_one_number(format):
    assert one(format, ["It costs 1", ("bold", ["00"]), " now."], mirrored) == (
        ["It costs 100 now."],
        [("now ",), ("100", "bold"), (" costs It.",)],
    )


def test_other_formatting_among_digits_stays_on_them():
    small = word.run("99", '<w:sz w:val="12"/>')
    done = word.translated(word.paragraph("It costs 19", small, " now."), mirrored)
    assert word.sketches(done) == ["now 19sz[99] costs It."]
    page = WordByWord(mirrored).text("It costs 19<span>99</span> now.", "a.html")
    assert page == "now 19<span>99</span> costs It."


@every_format
@pytest.mark.parametrize(
    "figure", ["^3^⁄^4", "5^1^/^2", "1/^2", "Ca(OH)^2", "Al^2^(SO^4^)^3", "$19.^99"]
)
def test_a_fraction_a_formula_and_a_price_move_as_one(format, figure):
    """Every second part of `figure` is raised."""
    sign = "$" * figure.startswith("$")
    parts = enumerate(figure.removeprefix("$").split("^"))
    nodes = [("raised", [part]) if at % 2 else part for at, part in parts if part]
    _, written = one(format, [f"Add {sign}", *nodes, " now."], mirrored)
    assert written == seen(characters(["now ", *nodes, f" {sign}".rstrip(), " Add."]))


@every_format
def test_a_space_that_is_raised_with_a_note_s_number_still_parts_words(format):
    shown, written = one(format, ["The fish", ("raised", ["2 "]), "swims now."], mirrored)
    assert shown == ["The fish swims now."]
    assert written[:2] == [("now swims fish",), ("2", "raised")]
    assert one(format, ["Cats eat.", ("raised", ["2 "]), "Dogs run."], upper)[0] == [
        "Cats eat.",
        "Dogs run.",
    ]


@every_format
def test_a_note_after_a_price_is_no_cents_if_a_sentence_follows(format):
    nodes = ["It costs $19.", ("raised", ["23"]), " Dogs run."]
    assert one(format, nodes, upper)[0] == ["It costs $19.", "Dogs run."]
