"""Numbers, which languages group, spell out and tell the time with in different ways."""

import re
import unicodedata

from crossgaze.text.language.by_language import CUES
from crossgaze.text.spans import Span

_SPELLED_OUT_UP_TO = 20
_NUMBER = re.compile(r"\d{1,3}(?:[ .,'’]\d{3})+(?!\d)|\d+")
_AFTERNOON = re.compile(rf"(\d{{1,2}})(?:[:.]\d\d)? ?(?:{CUES.afternoon})\b", re.IGNORECASE)
_SCALED = re.compile(r"[零〇一二两三四五六七八九十百千万萬亿億만억]")


def _numbers(text: str) -> dict[str, Span]:
    """Each number without its grouping. A decimal counts as two, on both sides alike."""
    found: dict[str, Span] = {}
    for match in _NUMBER.finditer(text):
        digits = "".join(str(unicodedata.decimal(each)) for each in match[0] if each.isdecimal())
        found.setdefault(digits.lstrip("0"), match.span())
    found.pop("", None)
    return found


def changed_number(source: str, target: str) -> Span | None:
    """The first number of the source that its translation lacks."""
    given, written = _numbers(source), _numbers(target)
    afternoon = {
        hour.lstrip("0"): str(int(hour) + 12) for hour in _AFTERNOON.findall(source + " " + target)
    }
    decades = {each: each[2:] for each in given | written if re.fullmatch(r"(19|20)[1-9]0", each)}
    same = afternoon | decades | {other: one for one, other in (afternoon | decades).items()}

    def absent(numbers: dict[str, Span], others: dict[str, Span], other_text: str) -> list[str]:
        parts = {each.lstrip("0") for each in re.findall(r"\d+", other_text)}
        return [
            n for n in numbers if n not in others and n not in parts and same.get(n) not in others
        ]

    lost, new = absent(given, written, target), absent(written, given, source)
    if _SCALED.search(source + target):  # numbers in words or in tens of thousands
        stems = {each.rstrip("0") for each in given}
        new = [each for each in new if not any(stem.startswith(each.rstrip("0")) for stem in stems)]
        return given[lost[0]] if lost and new else None
    # A small number may be spelled out, unless another has taken its place.
    lost = [each for each in lost if new or len(each) > 2 or int(each) > _SPELLED_OUT_UP_TO]
    return given[lost[0]] if lost else None
