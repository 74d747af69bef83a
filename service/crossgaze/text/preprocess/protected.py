"""Find the pieces of a text that must come back letter for letter.

The search is linear: a pattern either starts at a character that ends its own scan, or only at
the start of a run, and its repeats are possessive or bounded.
"""

import re
from typing import Literal, NamedTuple

import regex

from crossgaze.text.language.by_language import CUES
from crossgaze.text.language.cldr import puts_percent_first
from crossgaze.text.language.frequencies import FAMILIAR, FUNCTION_WORD, has_list, rarity
from crossgaze.text.language.scripts import UNSPACED
from crossgaze.text.language.sentences import trimmed
from crossgaze.text.preprocess.notations import (
    EMOTICON,
    FRAME,
    ISOLATED_VALUE,
    NOTATION,
    NUMBER_MARK,
)
from crossgaze.text.spans import OBJECT, Span

Kind = Literal["number", "emoji", "name"]


class Protected(NamedTuple):
    """A span of a text that must not be translated, such as an address or a format argument."""

    start: int
    end: int
    kind: Kind


# Not \w: in scripts without spaces, the prose touches the piece.
_WORD = r"\p{Latin}\p{Greek}\p{Cyrillic}\u0300-\u036f0-9_"
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]*+"

_PICTURE = r"[\p{Extended_Pictographic}\p{Emoji_Modifier}]"
_EMOJI = rf"""(?:
    (?: [0-9\#*]\ufe0f?\u20e3 | \p{{Regional_Indicator}} | (?![©®™](?!\ufe0f)){_PICTURE} )
    [\p{{M}}\u200d\U000e0020-\U000e007f]*+
)++"""

_URL_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}/\#%&+=@_~$\-]--[{UNSPACED}\ufe0f]]"
_URL_REST = rf"""(?:
    [.,;:!?'*|]*+
    (?: {_URL_LETTER}++ | (?<=/\*|/\*\*) (?=\s|$|[.,;:!?)]) | (?<=[/=\#])[{UNSPACED}]++
      | \((?:[^\s()]++|\([^\s()]*+\))*+\) | \[[^\s\[\]]*+\] | \{{++[^\s{{}}]*+\}}++ )
)++"""
_FILE_NAME = rf"(?:\.*+[{_WORD}~+@\-]++)++"
_ENDINGS = (
    "com|org|net|edu|gov|io|txt|md|pdf|docx?|xlsx?|pptx?|csv|json|ya?ml|toml|xml|html?|css|js|py"
    "|sh|ini|cfg|conf|log|png|jpe?g|gif|svg|mp[34]|zip|gz|exe|dll"
)
_ADDRESS = rf"""
    (?<![A-Za-z]) (?: [A-Za-z][A-Za-z0-9+]{{1,15}}+:// | [Ww]{{3}}\. | mailto: | tel:(?=[+\d])
        | (?:about|magnet|urn|doi|geo|sms|spotify):(?=[?+\w])
        | (?:nostr|bitcoin|lightning|ethereum):(?=[A-Za-z\d]{{20}}) )
        {_URL_REST}
  | (?<![{_WORD}]|[{_WORD}][.+\-']) [{_WORD}]++ (?:[.+\-'][{_WORD}]++)*+
        @ [{_WORD}\-]++ (?:\.[{_WORD}\-]++)*+
"""
_PATH = rf"""
    (?<![{_WORD}/.>)\]%]) (?: ~ | \.\.? | (?=/\.?[A-Za-z_]) ) (?:/(?:\.\./)*+{_FILE_NAME})++ /?
  | (?<![{_WORD}\\]) (?: [A-Z]:(?=\\) | \\(?=\\[\w.\-]++\\) | \.\.?(?=\\[\w\-]++[.\\]\w) )
        (?: \\ (?:[\w\-]++(?:\ [A-Z(][\w()]*+){{1,3}}+(?=\\) | {_FILE_NAME})? )++
"""
_FILE = rf"""
    (?<![{_WORD}\-]|[{_WORD}\-][./]) (?:[{_WORD}\-]++[./](?=[{_WORD}]))++ (?<=\.)
    (?: (?:{_ENDINGS})(?![{_WORD}]) (?:(?=/){_URL_REST})?
      | (?<=/[{_WORD}.\-]{{2,80}}) [a-z]{{1,4}}+(?![{_WORD}]) )
  | (?<![{_WORD}.\-]) (?:[a-z0-9\-]++\.)++ (?<=[a-z]{{2}}\.) [a-z]{{2,6}}+ (?=/) {_URL_REST}
"""
_SNAKE_CASE = rf"""
    (?<![{_WORD}]) (?=__\p{{L}}|_?[[{_WORD}]--_]++_++[{_WORD}]) [{_WORD}]++ (?:\(\))?
"""
# A hyphen joins codes (ORD-77000), but not words (10000-strong).
_CODE = r"(?:[A-Z]++(?![a-z\d])|[A-Za-z]*+\d[A-Za-z\d]*+)"
_LONG_NUMBER = rf"""
    (?<![A-Za-z\d]) (?=(?:[A-Za-z\d]{{1,40}}+[\-/.,]){{0,6}}[A-Za-z\d]*?\d{{5}})
    (?P<code>{_CODE} (?: (?:[\-/]|(?<=\d)[.,](?=\d)) {_CODE} )*+)
"""

_PRINTF_OPTIONS = r"""
    % (?:\(\w++\)|\d++\$)? [\-+\#0]{0,4}+ (?:\d++|\*)? (?:\.(?:\d++|\*))?
    (?:hh?|ll?|[zjtL](?=[dui]))?
"""
# After a digit, % is a per cent sign unless a lone letter follows: 50%discount, but 5%d.
_PRINTF_NUMBER = rf"""
    (?<!\d){_PRINTF_OPTIONS}[df] | {_PRINTF_OPTIONS}(?:<PRI\w++>|[diufeg](?![\p{{Latin}}'’]))
"""
_PRINTF_NAME = rf"""
    %% | (?<!\d){_PRINTF_OPTIONS}(?:[s@]|[A-Za-z](?!\p{{Latin}}))
  | {_PRINTF_OPTIONS}s(?!\p{{Latin}})
  | (?<!\d)%[1-9](?![.,]?\d)
"""
_VARIABLE = rf"""
    %(?:[A-Z_][A-Za-z0-9_]++|[a-z][a-z_]{{3,}}+|%{_IDENTIFIER}%)% | \$[@\#?*](?!\w)
  | (?<![A-Z])\${_IDENTIFIER} (?:(?:\|[\w+%=\-]{{1,4}}+)?\$(?![A-Za-z_{{]))?
  | (?<![{_WORD}]) (?P<fence>[@\#~£]) {_IDENTIFIER} (?P=fence) (?![{_WORD}]) | \*\|[\w:]++\|\*
  | <<(?!(?:[a-z']++,?\ ){{2}}[a-z']++[\ >,.!?])[a-z$/_][^<>]{{0,200}}+>> | \[\[[a-z_][\w.]*+\]\]
  | \\[A-Za-z]{{1,2}}\[\d{{1,4}}\]
  | \$\((?:[^()]++|\([^()]*+\))++\)
"""
_MARKUP = rf"""
    \[/[A-Za-z]\w*+\] | \[[a-z]++=[^\[\]]{{1,200}}+\] | \[(?:"[^"]*+",\ ?){{1,200}}+"[^"]*+"\]
  | </?[\w|][\w|:.\-]*+ (?:=(?:"[^"<>]*+"|[^\s<>]++))?
        (?:\s++[\w:\-]++=(?:"[^"<>]*+"|'[^'<>]*+'|[^\s<>]++))*+ \s?/?>
  | >>\w++<< | \[(?:CLS|SEP|MASK|PAD|UNK)\] | &(?:[a-z]{{2,8}}|\#\d{{1,7}}|\#x[0-9A-Fa-f]{{1,6}});
  | (?:\x1b|\\e|\\033|\\x1[bB]|\\u001[bB]) \[ [0-9;?]*+ [A-Za-z]
  | (?:\\(?:[nrt\\]|[0abfv](?![a-z])|x[0-9A-Fa-f]{{2}}|u[0-9A-Fa-f]{{4}}|U[0-9A-Fa-f]{{8}}))++
  | (?<![{_WORD}`]) (?P<ticks>`++) [^`]++ (?P=ticks) _{{0,2}}+ (?![{_WORD}`])
  | (?<![{_WORD}:]) (?::[a-z][a-z0-9_+\-]{{0,60}}+){{1,2}}: (?:`[^`]++`|(?![{_WORD}]))
  | (?<![{_WORD}:)\]}}]|[^\s\x00-\x7f„“«‘]) :(?![DPOpo]\b){_IDENTIFIER}
  | \[(?=[A-Z_]*+\d)(?=\d*+[A-Z])[A-Z0-9_]{{2,20}}+\]
  | (?<![{_WORD}]) U\+[0-9A-F]{{4,6}}+ (?:-[0-9A-F]{{4,6}}+)?
  | %<(?:(?!%[<>]).){{0,200}}+%>
  | (?<![{_WORD}]) @[{_WORD}]++ (?:[.\-@/][{_WORD}]++)*+
  | (?<![{_WORD}]) \#\d*+[\p{{L}}_] [\w--\ufe0f]*+ (?:-[{_WORD}]++)*+
  | {OBJECT}
"""
# The look-aheads let ordinary words and spaces fail early.
_PIECE = regex.compile(
    rf"""
    (?=[^\sA-Za-z]|(?<![A-Za-z])[A-Za-z]++[^\s,])
    (?: (?P<emoji>{_EMOJI}|{EMOTICON}|{FRAME}|{NUMBER_MARK}) | {ISOLATED_VALUE} | {NOTATION}
      | (?P<brace>[$%\#]?\{{) | (?P<argument>\$\d(?![.,]?\d|\w))
      | %q[+\#]?[A-Za-z]
      | {_ADDRESS} | {_PATH} | {_FILE} | {_VARIABLE} | (?P<number>{_PRINTF_NUMBER})
      | {_PRINTF_NAME} | {_MARKUP} | {_SNAKE_CASE} | {_LONG_NUMBER} | (?P<number>\d{{5,}}+) )
    """,
    regex.VERBOSE | regex.VERSION1,
)
# Plain words hold no protected piece, and skipping them with this pattern is ten times as fast.
_PROSE = re.compile(r"(?:[A-Za-z]*+[.,!?;:]?(?:\ |\Z))*+")
_BRACE = re.compile(r"[{}]")
_PROSE_IN_BRACES = regex.compile(r"\{\s?(?:[\p{L}'’]++\s){3}")
_NUMBER_IN_BRACES = regex.compile(
    r"""[$%\#]?\{{1,3}\s?
    (?: (?:\w{0,30}(?:_|(?<=[a-z])(?=[A-Z])))?
            (?i:n|num|number|count|total|amount|quantity|qty) \s?\}
      | (?:n|num)(?:_|[A-Z])\w*+\}
      | [\w.]*+ (?: ,\s?number\b | :[<>^+\#,_.\d]*+[dfegn%]\} | :[NFDCP]\d?\} ) )""",
    regex.VERBOSE,
)
_PRICE_GOES_ON = regex.compile(rf"[\s\-](?:{CUES.after_price})\b")
# %5 and %20si, but not %1$s, %5d, %02d or %5.2f
_PERCENTAGE = regex.compile(r"%(?!0\d)\d++(?:[.,]\d++)?+(?!\$|\.[a-z]|l{0,2}[sdfx@](?!\p{L}))")
# TransportError, getValue(), HTTPServer and os.path.join(), but not McAdam, URLs or LehrerInnen.
_CODE_NAME = regex.compile(
    r"""(?<![\w.]) (?: (?:[A-Za-z_]\w*+\.)*+ [A-Za-z_]\w*+\(\) | (?:[CFJQ]\#|C\+\+)(?![\#+\p{L}])
      | (?!(?:Ma?c|D[eiu]|L[aeo]|Van|Fitz|[ae]l)\p{Lu}\p{Ll}++\b | \w+In(?:nen)?\b)
        (?:[a-z]{2,}+\.)*+
        (?:[A-Z]?[a-z]{2,}+\d*+[A-Z] | [A-Z]{3,}+[a-z]{3}) [A-Za-z\d]*+
        (?:\.[a-z][A-Za-z\d]*+)*+ (?![\p{Latin}_]) )""",
    regex.VERBOSE,
)
_MAY_BE_CODE = re.compile(r"[a-z\d][A-Z]|[A-Z]{3}[a-z]|[A-Z][#+]|\(\)")
# log.level, example.de and main.rs
_DOTTED_NAME = re.compile(
    r"(?<![\w.-])[a-z][a-z\d-]++(?:\.[a-z][a-z\d-]++)++(?:\.[A-Z]\w++)?(?!\w)"
)
_MAY_BE_DOTTED = re.compile(r"\.[a-z]")
_REFERENCE = re.compile(r"(?=.*\d)(?=.* )(?:(?:[A-Z]{2,3}|[A-Z]{0,3}'?\d[\d/.-]*+)(?: |$)){2,4}")
# Within a sentence too, a model turns a fiscal or calendar year into a date or drops its letters.
_BUSINESS_YEAR = re.compile(r"\b[FC]Y ['’]?\d\d(?:\d\d)?(?:[/–-]\d\d(?:\d\d)?)?\b(?![.,]\d)")
_SQL = re.compile(
    r"\b(?<![A-Z] )(?:(?:ORDER|GROUP|PARTITION) BY|INSERT INTO|DELETE FROM|SELECT DISTINCT"
    r"|UNION ALL|(?:INNER|OUTER|LEFT|RIGHT|CROSS|FULL)(?: OUTER)? JOIN|(?:PRIMARY|FOREIGN) KEY"
    r"|(?:IS NOT|IS|NOT) NULL|(?:CREATE|ALTER|DROP) (?:TABLE|INDEX|VIEW|DATABASE))\b(?! [A-Z]{2})"
)
_MAY_HAVE_CAPITALS = re.compile("[A-Z]{2} ")
_LONGEST_REFERENCE = 30
_FIVE_DIGITS = regex.compile(r"\d{5}")


def _brace_ends(text: str) -> dict[int, int]:
    """For each opening brace that is closed, where its pair ends."""
    ends, opened = {}, []
    for brace in _BRACE.finditer(text):
        if brace[0] == "{":
            opened.append(brace.start())
        elif opened:
            ends[opened.pop()] = brace.end()
    return ends


def code_names(text: str, language: str) -> list[Span]:
    """Find references, and names from code. A familiar one, such as YouTube, is left alone."""
    if _is_reference(text.strip(), language):
        return [trimmed(text, 0, len(text))]
    found = _CODE_NAME.finditer(text) if _MAY_BE_CODE.search(text) else ()
    spans = [each.span() for each in found if rarity(each[0], language) > FAMILIAR]
    if _MAY_HAVE_CAPITALS.search(text):
        spans += [each.span() for each in _BUSINESS_YEAR.finditer(text)]
        spans += [] if text.isupper() else [each.span() for each in _SQL.finditer(text)]
    dotted = _DOTTED_NAME.finditer(text) if _MAY_BE_DOTTED.search(text) else ()
    return spans + [each.span() for each in dotted if _is_one_name(each[0], language)]


def _is_one_name(dotted: str, language: str) -> bool:
    """Where a writer has only left out the space after a full stop, a common word follows it."""
    parts = dotted.split(".")
    return len(parts) > 2 or rarity(parts[1], language) > FUNCTION_WORD


def _is_reference(text: str, language: str) -> bool:
    """Whether a whole text is an abbreviation with a number, such as "FY 22". Given nothing else,
    a model drops the letters or changes them."""
    if not (len(text) < _LONGEST_REFERENCE and _REFERENCE.fullmatch(text) and has_list(language)):
        return False
    return all(rarity(word, language) > FAMILIAR for word in text.split() if word.isalpha())


def _next_piece(text: str, position: int) -> regex.Match[str] | None:
    prose = _PROSE.match(text, position)
    assert prose  # it may be empty
    return _PIECE.search(text, prose.end()) if prose.end() < len(text) else None


def protected_spans(text: str, language: str = "en") -> list[Protected]:
    """The protected pieces, in order. A piece's kind says what sort of word may stand in for it."""
    pieces = []
    brace_ends = _brace_ends(text) if "{" in text else {}
    position, next_argument = 0, 1
    while match := _next_piece(text, position):
        start, position = match.span()
        kind: Kind = "name"
        if _PERCENTAGE.match(text, start) and puts_percent_first(language):
            position = start + 1
            continue
        if match["brace"]:
            if position - 1 not in brace_ends or _PROSE_IN_BRACES.match(text, position - 1):
                continue
            position = brace_ends[position - 1]
            if _NUMBER_IN_BRACES.match(text, start, position):
                kind = "number"
        elif match["argument"]:
            # $2 is an argument after a $1, and a price without one.
            index = int(match[0][1])
            if index > next_argument or _PRICE_GOES_ON.match(text, position):
                continue
            next_argument = max(next_argument, index + 1)
        elif match["code"] and not _FIVE_DIGITS.search(match[0]):
            continue
        elif match["code"] or match["number"]:
            kind = "number"
        elif match["emoji"]:
            kind = "emoji"
        pieces.append(Protected(start, position, kind))
    return pieces
