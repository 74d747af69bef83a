"""Find the sentences of a text, and the clauses of a sentence that is too long.

Each stop is judged by the words around it, also inside quotes and brackets: given several
sentences at once, models drop some.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from math import ceil

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.language.by_language import CUES, rules_for
from crossgaze.text.language.periods import NextWord, Periods, periods_of
from crossgaze.text.language.scripts import IDEOGRAPHIC
from crossgaze.text.spans import OBJECT, Span

_CONTEXT = 48  # characters on either side of a stop

_SHORTEST_THAI = 30  # characters; before that, a space more likely follows an opening phrase

# Greek asks with a semicolon, and a colon and a bar are typed for the full stops of Armenian and
# Hindi. Languages disagree on which way quotation marks face, so where one stands tells whether it
# closes.
_FIRST_MARK = r"""
    [\p{Sentence_Terminal}…\u037e] | ;(?<=\p{Greek}.) | :(?<=\p{Armenian}.)
  | \|(?<=\p{Devanagari}\s?.)
"""
_CLOSER = r"""
    \p{Pe} | [”’»›] | ["'“‘«‹](?![\w\ufffc\p{Ps}…¿¡])
  | \s(?:[»›”)]|'')(?![\w…]|\.\.) | \s"(?=\s?[.,](?!\.)|$)
"""
# Thai ends a sentence with a space, but a phrase too. The words beside the space tell which.
_THAI_SPACE = r"""
    \ (?P<stop>) (?P<closers>)
    (?: (?P<polite> (?<=(?:ครับ|ค่ะ|คะ|จ้ะ|จ้า)\ ) (?=\p{Thai}) (?!คุณ\S{0,12}(?:\ |$)) )
      | (?<=[\p{Thai}\d)]\ ) (?<!(?:ว่า|คือ|เช่น|ก็ตาม|ดังนั้น|นอกจากนี้)\ )
        (?= อย่างไรก็(?:ตาม|ดี)|นอกจากนี้|ทั้งนี้|ต่อมา|หลังจากนั้น|ขณะเดียวกัน|ในขณะเดียวกัน
          | พวกเขา|พวกเรา|เขา|เธอ|ฉัน|ดิฉัน|ผม|นี่|สิ่งนี้ ) )
"""
_THAI = regex.compile(r"[\u0e01-\u0e2e]")
_LAST_STOP = regex.compile(
    r"(?r)[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\p{Pi}\"'\p{So}\ufe0f\s]{0,6}"
)
_SURE_STOPS = frozenset("。｡！？។။।॥۔։።")  # these only ever end a sentence, and need no space
_IDEOGRAPH = regex.compile(f"[{IDEOGRAPHIC}]")
_NEXT_WORD = regex.compile(r"\s*+(?:,,|(?![,;:.!?，、；：]))[^\w\ufffc]{0,8}+(\ufffc|\w{1,40})")
_FIRST_LETTER = regex.compile(r"[\w\ufffc]")
# What follows a quotation and belongs to its sentence: "Why?" Anna asked.
_REPORTING = regex.compile(
    rf"\s?(?:[とっ]|이?라[고며는]|하[고며는]\s)|\s(?:\p{{Lu}}[\w.]*\s){{1,3}}(?:{CUES.reporting})"
)
_LONE_QUOTE = regex.compile(r'"|\s"(?=\s)')
_CONJUNCTION = regex.compile(CUES.conjunctions)
_YEAR_OF_TITLE = regex.compile(r"\s\(\d{4}\)")
# Words in brackets, after which the text ends or a new sentence starts: [laughs] or (optional).
_REMARK = regex.compile(r"\s[(\[]\p{Ll}{3}[^()\[\]]{0,80}+[)\]](?=\s*+$|\s\p{Lu}\p{Ll}*+\s\p{Ll})")

# From the best place to cut to the worst, matched where the second piece would start.
_CLAUSE_STARTS = [
    regex.compile(pattern)
    for pattern in (
        r"(?<=[;؛.!?]\s|；)",
        r"(?<=:\s|：|\s[-–]\s|--\s?|—\s?)[^-—]",
        r"(?<=[,،]\s|[,،][\"”’»]\s|，)",
        r"(?<=、|\p{Pe}\s)|(?<=\s)\p{Ps}",
        rf"(?<=\s)(?:{CUES.conjunctions})\s",
        r"(?<=\s)",
        r"[^\p{M}\p{P}]",
    )
]


@cache
def _stop_pattern(extra_stop: str, *, is_thai: bool) -> regex.Pattern[str]:
    first = "|".join(filter(None, (_FIRST_MARK, regex.escape(extra_stop))))
    marks = rf"(?P<stop>(?:{first})[\p{{Sentence_Terminal}}…]*+) (?P<closers>(?:{_CLOSER}){{0,6}}+)"
    return regex.compile(f"{marks}|{_THAI_SPACE}" if is_thai else marks, regex.VERBOSE)


def ends_with_stop(text: str) -> bool:
    return _LAST_STOP.match(text) is not None


def trimmed(text: str, start: int, end: int) -> Span:
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def _is_small(letter: str) -> bool:
    """Georgian letters count as lower case, but no sentence starts with a capital."""
    return letter.islower() and letter != letter.title()


def _name_goes_on(before: str, following: str, periods: Periods) -> bool:
    """Whether a ! or ? before a word in lower case is part of a name: "Jeopardy! is big"."""
    words = before.split()
    if not words or words[-1].islower() or not any(map(str.isupper, words[-1])):
        return False
    if len(words) > 1 and not words[-1].isupper():  # only a name has a capital here
        return True
    if len(words) == 1 and periods.is_opener(words[0]):  # "Thanks!"
        return False
    return bool(_CONJUNCTION.fullmatch(following)) or not periods.is_opener(following)


def _is_before_remark(text: str, stop: regex.Match[str], before: str, language: str) -> bool:
    """Whether a sentence ends before a remark in brackets, which a model would drop or mix in."""
    if not _REMARK.match(text, stop.end()):
        return False
    word = before.rpartition(" ")[2]
    if stop["stop"] != ".":
        return word.islower()
    # A period must end its sentence even before a word that has a capital anywhere.
    is_word = len(word) > 2 and word.isalpha()
    return is_word and periods_of(language).ends(before, NextWord("Name", ""))


def _ends_sentence(text: str, start: int, stop: regex.Match[str], language: str) -> bool:
    """`start` is where the sentence has its first letter."""
    marks, closers, end = stop["stop"], stop["closers"], stop.end()
    if not marks:
        return stop["polite"] is not None or stop.start() - start >= _SHORTEST_THAI
    if closers and marks != "." and _REPORTING.match(text, end, end + _CONTEXT):
        return False
    if marks[-1] in _SURE_STOPS:
        return not text.startswith(("，", "、", ",", "،"), end)
    next_word = _NEXT_WORD.match(text, end)
    if not next_word:
        return False
    following = next_word[1]
    before = text[max(start, stop.start() - _CONTEXT) : stop.start()]
    if not text[end].isspace():
        after_ideograph = _IDEOGRAPH.match(before[-1:]) and _IDEOGRAPH.match(following)
        is_before_object = text[end] == OBJECT and marks[-1] in "!?"
        return is_before_object or bool(after_ideograph and "…" not in marks and ".." not in marks)
    lower = _is_small(following[0]) and following[1:] == following[1:].lower()  # not iPhone
    if before.endswith(("(", "[")):  # (!) and [...]
        return False
    if marks.endswith(("..", "…")) or before.endswith(". "):
        return following[0].isupper() and following not in rules_for(language).always_capital
    periods, is_set_off = periods_of(language), bool(closers) or next_word.start(1) > end + 1
    if lower and _is_before_remark(text, stop, before, language):
        return True
    if marks != ".":
        if lower:
            return not (is_set_off or _name_goes_on(before, following, periods))
        return not _YEAR_OF_TITLE.match(text, end)
    if lower:
        # Someone who starts one sentence in lower case starts the next so too.
        is_habit = _is_small(text[start]) and before[-4:].isalpha() and not closers
        if not is_habit and (is_set_off or not periods.follows_whole_word(before)):
            return False
    if closers and before[-1].isdigit():  # an ordinal's noun would be inside the quotation too
        return True
    beyond = text[next_word.end() : next_word.end() + 2]
    return periods.ends(before, NextWord("Name" if following == OBJECT else following, beyond))


def sentence_spans(text: str, language: str) -> list[Span]:
    """Split a text into sentences. Only white space lies between the spans."""
    cuts = [0]
    first = _FIRST_LETTER.search(text)
    stops = _stop_pattern(rules_for(language).extra_stop, is_thai=bool(_THAI.search(text)))
    for stop in stops.finditer(text):
        checkpoint()
        if not first:
            break
        if first.start() < stop.start() and _ends_sentence(text, first.start(), stop, language):
            end = _past_straight_quote(text, cuts[-1], stop.end())
            first = _FIRST_LETTER.search(text, end)
            if first:
                cuts.append(end)
    spans = (trimmed(text, start, end) for start, end in pairwise([*cuts, len(text)]))
    return [(start, end) for start, end in spans if start < end]


def _past_straight_quote(text: str, start: int, end: int) -> int:
    """Move `end` past a straight quotation mark that closes one opened in this sentence."""
    quote = _LONE_QUOTE.match(text, end)
    return quote.end() if quote and text.count('"', start, end) % 2 else end


def _best_cut(text: str, token_starts: Sequence[int], first: int, limit: int) -> int:
    """Return the token that starts the next piece, given the one that starts this piece."""
    left = len(token_starts) - first
    even = first + left / ceil(left / limit)
    least = max(1, limit // 4)
    within = range(first + least, first + min(limit, left - least) + 1)
    # Tokens that share a start, as the bytes of one character do, stay together.
    tokens = [token for token in within if token_starts[token] > token_starts[token - 1]]
    tokens.sort(key=lambda token: abs(token - even))
    for pattern in _CLAUSE_STARTS:
        for token in tokens:
            position = token_starts[token]
            if pattern.match(text, position + text.startswith(" ", position)):
                return token
    return tokens[0] if tokens else first + limit


def clause_spans(text: str, token_starts: Sequence[int], limit: int) -> list[Span]:
    """Cut a sentence into pieces of at most `limit` tokens, none of them tiny."""
    if limit < 1:
        raise ValueError(f"a piece needs room for at least 1 token, not {limit}")
    cuts, first = [0], 0
    while len(token_starts) - first > limit:
        checkpoint()
        first = _best_cut(text, token_starts, first, limit)
        cuts.append(token_starts[first])
    spans = (trimmed(text, start, end) for start, end in pairwise([*cuts, len(text)]))
    return [(start, end) for start, end in spans if start < end]
