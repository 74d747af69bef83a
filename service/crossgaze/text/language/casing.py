"""Text in capitals, which models read badly."""

import re

from crossgaze.text.language.by_language import rules_for
from crossgaze.text.spans import Edit, Mapped

_CASED_RUN = re.compile(r"[a-z]+|[^\x00-\x7f]")


def is_shouted(text: str) -> bool:
    return text.isupper() and sum(map(str.isupper, text)) > 1


def sentence_case(content: Mapped, language: str) -> Mapped:
    first = next(at for at, each in enumerate(content.text) if each.isupper())
    rest = "".join(each.lower()[0] for each in content.text[first + 1 :])  # İ would grow
    for word in rules_for(language).always_capital:
        rest = re.sub(rf"(?<= ){word.lower()}(?=[ '’])", word, rest)
    return Mapped(content.text[: first + 1] + rest, content.starts, content.ends)


def in_capitals(text: Mapped, start: int) -> Mapped:
    runs = _CASED_RUN.finditer(text.text, start)
    return text.edited(Edit(*run.span(), run[0].upper()) for run in runs)
