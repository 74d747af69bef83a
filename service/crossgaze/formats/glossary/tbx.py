"""Read a glossary from TBX, in its 2008 and its 2019 form, and in the dialect TBX-Min."""

import re
from collections.abc import Iterator

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.formats.xml.streaming import Element, UnitParser
from crossgaze.text.long_strings import slices
from crossgaze.text.markup.xml_parser import check_xml, errors_of_file, prolog_end
from crossgaze_base.languages import base_language, fit, standard_code

_LANG = "xml:lang"
_PREFERRED, _STANDARD, _USUAL, _BANNED = range(4)
# Names and values are compared in lower case, and by their letters alone.
_RANKS = {
    "preferred": _PREFERRED,
    **dict.fromkeys(("standardized", "legal", "regulated"), _STANDARD),
    **dict.fromkeys(("deprecated", "superseded", "obsolete", "notrecommended"), _BANNED),
    **dict.fromkeys(("forbidden", "prohibited", "rejected", "donotuse"), _BANNED),
}
# A dialect names a field in an element's `type`, or else by the element's own name.
_STATUSES = (
    "administrativestatus",
    "normativeauthorization",
    "usagestatus",
    "termstatus",
    "status",
)
_FIELDS = (
    *("termNote", "descrip", "admin"),
    *("administrativeStatus", "normativeAuthorization", "usageStatus", "termStatus"),
)


def parse_termbase(content: str, name: str, source: str, target: str) -> dict[str, str]:
    """Each source term gets its concept's preferred target term. The first concept wins."""
    entries, usual_source = [], "en"
    with errors_of_file(name, InvalidRequestError):
        check_xml(content)
        body = prolog_end(content)
        parser = UnitParser(content, body, ("termEntry", "conceptEntry", "entry"))
        for concept, ancestors in parser.units(slices(content, body, len(content))):
            entries.append(_terms(concept))
            usual_source = (ancestors and ancestors[0].get(_LANG)) or "en"
    languages = list(dict.fromkeys(code for entry in entries for code in entry))
    into = _best(target, languages)
    others = [each for each in languages if each != into]
    guesses = [usual_source, "en", *others[:1]] if source.lower() == "auto" else [source]
    out_of = next(filter(None, (_best(each, others) for each in guesses)), None)
    if not (into and out_of):
        listed = ", ".join(languages)[:500] or "no language"
        raise InvalidRequestError(
            f"{name}: has no terms in {source if into else target}, only in {listed}"
        )
    glossary: dict[str, str] = {}
    for entry in entries:
        checkpoint()
        rank, translation = min(
            entry.get(into, []), key=lambda each: each[0], default=(_BANNED, "")
        )
        for _, term in entry.get(out_of, []) if rank < _BANNED else ():
            glossary.setdefault(term, translation)
    if not glossary:
        raise InvalidRequestError(f"{name} holds no term in both {out_of} and {into}")
    return glossary


def _best(wanted: str, languages: list[str]) -> str | None:
    code = standard_code(wanted[:200]) or ""
    own = [each for each in languages if code and base_language(each) == base_language(code)]
    return max(own, key=lambda each: fit(code, each), default=None)


def _terms(entry: Element) -> dict[str, list[tuple[int, str]]]:
    """A concept's terms by language, each with its rank. The preferred term has the lowest."""
    terms: dict[str, list[tuple[int, str]]] = {}
    for section in entry.outermost("langSet", "langSec", "langGroup"):
        code = standard_code((section.get(_LANG) or section.get("lang"))[:200])
        for group in section.outermost("tig", "ntig", "termSec", "termGroup") if code else ():
            ranks = set(_ranks(group))
            rank = _BANNED if _BANNED in ranks else min(ranks, default=_USUAL)
            written = filter(None, map(_text, group.outermost("term")))
            terms.setdefault(code or "", []).extend((rank, each) for each in written)
    return terms


def _ranks(term: Element) -> Iterator[int]:
    """What a term's statuses say. A note on its usage is free text, and says nothing."""
    for field in term.outermost(*_FIELDS):
        name, value = _letters(field.get("type") or field.name), _letters(field.text())
        if name in _STATUSES:
            yield from (rank for word, rank in _RANKS.items() if value.startswith(word))
        elif name in _RANKS and value in ("true", "yes"):  # as in type="forbidden"
            yield _RANKS[name]
        elif name == "termnote" and (word := re.sub("(?:term)?(?:admnsts)?$", "", value)) in _RANKS:
            yield _RANKS[word]


def _letters(text: str) -> str:
    return re.sub("[^a-z]", "", text.strip()[:200].lower())


def _text(element: Element) -> str:
    return " ".join(element.text().split())
