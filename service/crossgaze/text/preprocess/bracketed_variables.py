"""Variables in square brackets, as Ren'Py and mail merges write them: "Hello, [player]".

Prose has square brackets too: around a word that an editor has put into a quotation, and around a
sound in a transcript. Those are translated. The same goes for guillemets, which Word puts around a
merge field, and which writers put around a quotation or the name of a button.
"""

from collections.abc import Iterator

import regex

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.language.frequencies import FUNCTION_WORD, is_listed, rarity
from crossgaze.text.spans import Span

_BRACKETED = regex.compile(
    r"""\[ (?P<sign>[$%@?]?)
    (?P<name> (?i:(?:first|last|full|user|player|customer|company|product|order|account|due)
                  \ (?:name|number|date|id)(?=\]))
            | [A-Za-z_][A-Za-z0-9_]{0,60}+ )
    (?P<rest> (?: \.[A-Za-z_]\w*+ | \[['"]?\w++['"]?\] | \([^()\[\]]{0,60}+\) ){0,8}+
        (?: [!|:][\w.,%<>+=\-]{1,12}+ ){0,2}+ %? ) \]""",
    regex.VERBOSE,
)
_IDENTIFIER = regex.compile(r"[_ ]|[a-z][A-Z\d]")
# Programmers name their variables in English, whatever the language of the text.
_AMOUNTS = regex.compile(
    "amount|count|num|number|total|gold|coins|money|score|points|price|cost|damage|days|hours",
    regex.IGNORECASE,
)
_NAMES = regex.compile(
    "[a-z]*name|player|user|hero|enemy|item|target|value|date|time"
    "|day|level|email|link|url|code|title|location|weapon|mc",
    regex.IGNORECASE,
)
_REMARKS = regex.compile(
    r"""sic|expletive|censored|redacted|inaudible|unintelligible|indistinct|crosstalk|music|applause
    |laughter|silence|pause|static|thunder|gunshot|gunfire|bleep|beep|edit|sniff|optional
    |(?:laugh|sigh|cough|gasp|groan|grunt|sob|scream|chuckle|giggle|whisper|shout|scoff|cheer
       |smile|nod|shrug|stammer|stutter|exhale|inhale|sniffle|moan)s?
    |cries|[a-z]{3,}(?<=ing|ed|ly)""",
    regex.VERBOSE | regex.IGNORECASE,
)
_MERGE_FIELD = regex.compile(
    r"""(?: «(?P<name>[A-Z][\w\ ]{1,40}+)» | <<(?P<name>[A-Z][\w\ ]{1,40}+)>> )
    (?!\ (?i:field|column|button|tab|box|menu|option|section|page|label)s?\b)""",
    regex.VERBOSE,
)
_FIELD_NAME = regex.compile(
    r"""(?:[A-Z][a-z]*+\ ?){0,2} (?i: \w*name | title | salutation | company | address | street
    | city | state | country | code | zip | email | phone | date | number | amount | id | line
    | block ) (?:\ ?\d)?""",
    regex.VERBOSE,
)
_BEFORE_LABEL = regex.compile(
    r"(?i)(?<=\b(?:the|an?|click|click on|tap|press|select|choose|field|column|word|sort by) )"
)
_QUOTE = regex.compile(r'["“”„«»]')
_BETWEEN_SENTENCES = regex.compile(r"(?<=(?:^|[.!?…:\-])\s?)\[\w++\](?:\s\p{Lu}|\s?$)")
_LOOK_BACK = 500  # characters
_ARTICLE = 200  # the rarity of the very commonest words


def bracketed_variables(text: str, language: str) -> Iterator[tuple[Span, bool]]:
    """Each variable's span, and whether it holds a number."""
    for match in _BRACKETED.finditer(text) if "[" in text else ():
        checkpoint()
        name = match["name"]
        is_code = match["sign"] or match["rest"] or _IDENTIFIER.search(name)
        if is_code or _is_variable(match, language):
            yield match.span(), bool(_AMOUNTS.fullmatch(name.rpartition("_")[2]))
    for match in _MERGE_FIELD.finditer(text) if "«" in text or "<<" in text else ():
        checkpoint()
        is_field = language == "en" and _FIELD_NAME.fullmatch(match["name"])
        if "_" in match["name"] or (is_field and not _BEFORE_LABEL.match(text, match.start())):
            yield match.span(), False


def _is_variable(match: regex.Match[str], language: str) -> bool:
    """Judge a plain word in brackets by what it is, and by where it stands."""
    text, name, (start, end) = match.string, match["name"], match.span()
    if len(name) == 1 or text[start - 1 : start].isalpha() or _REMARKS.fullmatch(name):
        return False  # "[T]he" and "file[s]"
    is_quoted = len(_QUOTE.findall(text, max(start - _LOOK_BACK, 0), start)) % 2 == 1
    if _NAMES.fullmatch(name) or _AMOUNTS.fullmatch(name):
        # After an article in a quotation, it is the noun that the speaker left out.
        return not (is_quoted and rarity(_word_before(text, start), language) <= _ARTICLE)
    if _BETWEEN_SENTENCES.match(text, start):  # where a transcript has its sounds
        return False
    if name.islower() and not any(is_listed(name, each) for each in (language, "en")):
        return True
    if name.istitle() or text.isupper() or (name.isupper() and not start):  # "[DRAFT] notes"
        return False
    is_speech = is_quoted or text[end : end + 1].isalpha()
    return not is_speech and rarity(name, language) > FUNCTION_WORD


def _word_before(text: str, position: int) -> str:
    return text[max(position - 12, 0) : position].rstrip().rpartition(" ")[2].lstrip('"“„«')
