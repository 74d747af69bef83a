"""The same formatted paragraph is translated alike in every format."""

import random
import re
from functools import cache
from itertools import pairwise

import pytest

from tests.service.formats.documents import test_word as word
from tests.service.formats.formatted_paragraphs import (
    FORMATS,
    characters,
    every_format,
    one,
    seen,
    translated,
)
from tests.support.word_by_word import WordByWord, lengthened, mirrored, same, swapping, upper

WORDS = """apple bridge castle dragon engine forest garden harbour island jungle kettle lemon
    mirror needle orange pencil quarry river silver tunnel""".split()  # noqa: SIM905
NUMBERS = ["100", "2024", "3.75", "1,250", "10:45", "-68"]
RAISED = [("1", "st", ""), ("22", "nd", ""), ("10", "3", ""), ("H", "2", "O"), ("note", "7", "")]


def random_sentence(chance, links, in_words):
    """It starts with plain words, and no word stands in it twice."""
    words = chance.sample(WORDS, chance.randint(5, 9))
    first, second, last = words.pop().title(), words.pop(), words.pop()
    numbers = NUMBERS if in_words else NUMBERS[:2]  # `mirrored` would tear the others apart
    others = chance.sample(numbers, chance.randint(0, 2)) + chance.sample(
        "&<>", chance.randint(0, 1)
    )
    atoms = []  # a format may start or end between any two
    for at, token in enumerate([*chance.sample(words + others, len(words + others)), last]):
        atoms += chance.choices(" \xa0\n", [20, 1, token.isalpha() and at > 0])
        atoms += token if in_words else [token]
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
def random_paragraphs(seed, in_words=True):
    chance, links = random.Random(seed), iter(range(10_000))
    paragraphs = []
    for _ in range(40):
        nodes = random_sentence(chance, links, in_words)
        if chance.random() < 0.3:
            nodes += [chance.choice(" \n"), *random_sentence(chance, links, in_words)]
        label = [chance.choice(["a)", "B", ("bold", ["c."])]), "\n"]
        paragraphs.append(label + nodes if chance.random() < 0.1 else nodes)
    return paragraphs


@cache
def outcome(format, seed, change, in_words=True):
    return translated(format, random_paragraphs(seed, in_words), change)


def formats_by_word(paragraph):
    """For each word of letters that stands once in a paragraph, each letter's formats."""
    found = list(re.finditer(r"(?<!\w)(?i:[a-z]{4,})(?!\w)", "".join(x for x, _ in paragraph)))
    words = [each[0].lower() for each in found]
    return {
        text: [own for _, own in paragraph[slice(*each.span())]]
        for text, each in zip(words, found, strict=True)
        if words.count(text) == 1 and each[0].lower() in WORDS
    }


SEEDS = (0, 3)
WITH_TAGS = ("a.html", "a.md", "a.xlf")  # they show an empty pair, which the others leave out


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
@pytest.mark.parametrize(("change", "in_words"), [(upper, True), (mirrored, False)])
@pytest.mark.parametrize("seed", SEEDS)
def test_new_words_take_the_formatting_of_the_old(format, seed, change, in_words):
    """Runs and nested tags divide a word differently, which shows once words move. That case is
    held to the rules of test_random_codes.py."""
    _, paragraphs, warnings = outcome(format, seed, change, in_words)
    _, in_word, warnings_in_word = outcome(FORMATS[0], seed, change, in_words)
    assert warnings == warnings_in_word
    sources = random_paragraphs(seed, in_words)
    for nodes, after, other in zip(sources, paragraphs, in_word, strict=True):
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
            assert new[text] == old[text], nodes


@every_format
@pytest.mark.parametrize("number", ["1|00", "1,|000", "1|,000", "3.|5", "10:|30", "-|5"])
def test_a_number_is_read_whole_and_keeps_the_end_of_a_format_inside_it(format, number):
    (head, tail), whole = number.split("|"), number.replace("|", "")
    assert one(format, [f"It costs {head}", ("bold", [f"{tail} euros"]), " now."], upper) == (
        [f"It costs {whole} euros now."],
        [(f"IT COSTS {head}",), (tail, "bold"), (" ",), ("EUROS", "bold"), (" NOW.",)],
    )
    assert one(format, ["It is ", ("bold", [f"at {head}"]), f"{tail} now."], upper) == (
        [f"It is at {whole} now."],
        [("IT IS ",), ("AT", "bold"), (" ",), (head, "bold"), (f"{tail} NOW.",)],
    )


@every_format
def test_a_format_spreads_over_a_number_that_has_changed_places_with_its_other_words(format):
    nodes = ["Pay 1", ("bold", ["00 euros"]), " now."]
    expected = [("now ",), ("euros", "bold"), (" ",), ("100", "bold"), (" Pay.",)]
    assert one(format, nodes, mirrored)[1] == expected


@every_format
@pytest.mark.parametrize(
    "token", ["https://exa|mple.org/a|/b", "@|harbour|", "#|news|", "ann|@example|.org", "Par|is|"]
)
def test_formats_inside_a_token_that_is_repeated_stay_there(format, token):
    head, middle, tail = token.split("|")
    nodes = [("u1", [head, ("bold", [middle]), tail])]
    written = one(format, ["See ", *nodes, " today."], mirrored)[1]
    assert written == seen(characters(["today ", *nodes, " See."]))


@every_format
def test_a_format_that_starts_inside_a_url_and_runs_on_still_starts_there(format):
    nodes = ["See https://exa", ("bold", ["mple.org and more"]), " now."]
    expected = ["SEE https://exa", ("bold", ["mple.org AND MORE"]), " NOW."]
    assert one(format, nodes, upper)[1] == seen(characters(expected))


@every_format
def test_a_translated_word_goes_whole_to_its_formatted_part(format):
    nodes = ["Two ", ("u1", ["car"]), "s stop."]
    assert one(format, nodes, swapping({"cars": "Autos"}))[1] == [
        ("Two ",),
        ("Autos", "u1"),
        (" stop.",),
    ]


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
    shown, [paragraph], warnings = translated(format, [nodes], swapping({"1st": new}))
    assert (shown, seen(paragraph)) == (["The 1st day."], expected)
    assert warnings == (len(expected) == 1 and format.name in WITH_TAGS)


@every_format
def test_a_drop_capital_goes_to_the_first_letter(format):
    nodes = [("bold", ["O"]), "nce upon ", ("italic", ["time"]), "."]
    assert one(format, nodes, mirrored) == (
        ["Once upon time."],
        [("t", "bold"), ("ime", "italic"), (" upon Once.",)],
    )


@every_format
def test_a_format_that_follows_a_drop_capital_takes_its_whole_word(format):
    nodes = [("bold", ["W"]), ("italic", ["inter came"]), " early."]
    assert one(format, nodes, mirrored)[1] == seen(
        characters([("bold", ["e"]), "arly ", ("italic", ["came Winter"]), "."])
    )


@every_format
def test_a_word_in_two_formats_lends_neither_to_its_neighbours(format):
    nodes = ["They are ", ("italic", ["un"]), ("bold", ["happy"]), " today."]
    assert one(format, nodes, swapping({"unhappy": "unglücklich"}))[1] == [
        ("They are ",),
        ("un", "italic"),
        ("glücklich", "bold"),
        (" today.",),
    ]


@every_format
def test_two_links_in_one_word_share_its_translation(format):
    nodes = ["See the ", ("u1", ["hand"]), ("u2", ["books"]), " now."]
    written = one(format, nodes, swapping({"handbooks": "manuels"}))[1]
    assert written == [("See the ",), ("man", "u1"), ("uels", "u2"), (" now.",)]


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
    assert written == file("<b>P</b>AY 1<i>00 EUROS</i> NOW.")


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
        ("M", "lle", [("SEEX MLLEX NOWX.",)]),
        ("up", "wards", [("SEEX ",), ("UPWARDSX", "raised"), (" NOWX.",)]),
    ],
)
def test_a_few_raised_letters_do_not_raise_their_word(format, head, raised, expected):
    nodes = [f"See {head}", ("raised", [raised]), " now."]
    _, [paragraph], warnings = translated(format, [nodes], lengthened)
    assert seen(paragraph) == expected
    assert warnings == (len(expected) == 1 and format.name in WITH_TAGS)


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
        [("now 1",), ("00", "bold"), (" costs It.",)],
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


@every_format
@pytest.mark.parametrize(("symbol", "index"), [("V", "max"), ("x", "min"), ("ρ", "water")])
def test_a_symbol_keeps_an_index_that_is_a_word(format, symbol, index):
    _, written = one(format, [f"See {symbol}", ("raised", [index]), " now."], upper)
    assert written == [(f"SEE {symbol}",), (index, "raised"), (" NOW.",)]
