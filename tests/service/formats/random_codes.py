"""Put pairs of codes at random places in sentences, and judge what a careless model makes of them.

The judge knows nothing of the pipeline: it compares the formats of the characters, as other
parsers read them from the two files.
"""

import io
import random
import re
from collections import Counter
from itertools import groupby
from typing import NamedTuple

from tests.service.formats.formatted_paragraphs import FORMATS, characters
from tests.service.formats.tagged_strings import MORE_FORMATS, NAMES
from tests.support.fake_engine import fake_bundle
from tests.support.word_by_word import WordByWord

ALL_FORMATS = [*FORMATS, *MORE_FORMATS]
DROPPED = 0.1  # of the words
_VOWELS = str.maketrans("aeiou", "eioua")
_TOKEN = re.compile(r"\w(?:\S*\w)?")


class CarelessModel(WordByWord):
    """It changes every word in lower case, moves phrases, and drops words, numbers and stand-ins
    too. Like a real model, it drops none in a constrained search."""

    def __init__(self):
        super().__init__(self._careless)
        self._bundle = fake_bundle((("en", "ja"),))  # its numbers are written as English ones are

    def _translation(self, task):
        self._drops = 0 if task.terms else DROPPED
        return super()._translation(task)

    def _careless(self, words):
        chance, tokens = random.Random("".join(words)), []
        body = len(words) - (words[-1] in (".", "!", "?"))
        for at, word in enumerate(words[:body]):
            tokens += [[]] * (not at or word[0].isspace())
            tokens[-1].append((changed(word.strip()), at))
        for _ in range(1 + len(tokens) // 8):
            first, middle, last = sorted(chance.choices(range(len(tokens) + 1), k=3))
            tokens[first:last] = tokens[middle:last] + tokens[first:middle]
        kept = [each for each in tokens if chance.random() >= self._drops] or tokens
        written = [(" " * (not at) + x, y) for own in kept for at, (x, y) in enumerate(own)]
        return written + [(word, at) for at, word in enumerate(words) if at >= body]


def changed(word):
    return word.translate(_VOWELS) + "z" if word.isalpha() and word.islower() else word


def with_codes(chance, text, names=NAMES):
    """One to three pairs, which may nest. Half of their ends lie anywhere, inside words too."""
    edges = [at for match in re.finditer(r"\S+", text) for at in match.span()]
    for _ in range(100):
        pairs = []
        for name in chance.sample(names, chance.randint(1, 3)):
            start = chance.choice(chance.choice([edges, range(len(text))]))
            near = range(start + 1, min(start + chance.choice([4, 12, 40]), len(text)) + 1)
            ends = chance.choice([near, [at for at in edges if at in near]]) or [start]
            pairs.append((start, chance.choice(ends), name))
        if _are_sound(text, pairs):
            return _nodes(text, 0, len(text), sorted(pairs, key=lambda x: (x[0], -x[1])))
    return [text]


def _are_sound(text, pairs):
    """They nest, each holds a letter or a digit, and no link is inside another."""
    for start, end, name in pairs:
        if not re.search(r"[^\W_]", held := text[start:end]) or held != held.strip():
            return False
        for first, last, other in pairs:
            are_links = name != other and name[0] == other[0] == "u"
            if start < first < end < last or (are_links and start < last and first < end):
                return False
    return True


def _nodes(text, start, end, pairs):
    nodes = []
    while pairs:
        (first, last, name), *rest = pairs
        inner, pairs = [x for x in rest if x[0] < last], [x for x in rest if x[0] >= last]
        nodes += [text[start:first], (name, _nodes(text, first, last, inner))]
        start = last
    return [each for each in [*nodes, text[start:end]] if each]


def tokens_of(paragraph):
    """For each token that stands once in a paragraph, the formats of each of its characters."""
    found = list(_TOKEN.finditer("".join(each for each, _ in paragraph)))
    counts = Counter(each[0].lower() for each in found)
    return {
        each[0].lower(): [own for _, own in paragraph[slice(*each.span())]]
        for each in found
        if counts[each[0].lower()] == 1
    }


def broken_rules(before, after, *, has_runs=False):
    """The name of each rule that is broken, with the warning that must then be given.

    In a format of runs, each run is a pair of its own, and may move apart from its like.
    """
    held = [
        {
            name: [at for at, (x, own) in enumerate(each) if name in own and x.isalnum()]
            for name in NAMES
        }
        for each in (before, after)
    ]
    for name in NAMES:
        if bool(held[0][name]) != bool(held[1][name]):
            yield f"{name} is emptied or new", "structure_mismatch"
        places = (name in own for text, own in after if not text.isspace())
        runs = sum(name in own for own, _ in groupby(own for _, own in before))
        if sum(is_inside for is_inside, _ in groupby(places)) > (runs if has_runs else 1):
            yield f"{name} is repeated", "structure_mismatch"
    texts = ["".join(text for text, _ in each) for each in (before, after)]
    old, new = tokens_of(before), tokens_of(after)
    for token, formats in old.items():
        written = re.sub(r"\w+", lambda match: changed(match[0]), token)
        is_repeated = token in new and len(formats) == len(new[token])
        for name in set().union(*formats) - frozenset.intersection(*formats):
            inside = [at for at, own in enumerate(formats) if name in own]
            is_within = len(held[0][name]) <= sum(token[at].isalnum() for at in inside)
            now = new.get(token if is_repeated else written)
            if now is None:
                continue  # the model has dropped the token
            kept = [at for at, own in enumerate(now) if name in own]
            if inside == [0] and token.capitalize() in texts[0]:
                continue  # it may be a drop capital, which goes to the translation's first letter
            if is_repeated and not (kept == inside if is_within else set(inside) <= set(kept)):
                yield f"{name} has moved in {token}", "structure_mismatch"
            elif is_within and not kept:
                yield f"{name} has left {token}", "structure_mismatch"
    for number in set(re.findall(r"\d{3,}", texts[0])) - set(re.findall(r"\d{3,}", texts[1])):
        yield f"{number} is lost", "number_mismatch"


class Trial(NamedTuple):
    silent: list[str]  # the rules that were broken with no warning
    is_warned: bool  # of its codes
    fell_back: bool  # to pieces, or to its source
    after: list


def trial(translator, format, nodes, target="ja"):
    content = format.write([nodes])
    file = io.BytesIO(content.encode() if isinstance(content, str) else content)
    fields = {"source": "en", "target": target, **getattr(format, "fields", {})}
    done = translator.translate_file(file, name=format.name, **fields)
    [after], codes = format.read(done.content), {each.code for each in done.warnings}
    fell_back = any(re.search("in pieces|sentence is left", x.message) for x in done.warnings)
    has_runs = format.name.endswith((".docx", ".pptx", ".xlsx", ".odt"))
    broken = broken_rules(characters(nodes), after, has_runs=has_runs)
    silent = [rule for rule, code in broken if code not in codes]
    return Trial(silent, "structure_mismatch" in codes, fell_back, after)
