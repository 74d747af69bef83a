"""Read a glossary from TBX, in its 2008 and its 2019 form."""

from collections.abc import Iterator
from xml.etree import ElementTree
from xml.parsers import expat

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.text.markup.xml_parser import check_xml, prolog_end
from crossgaze_base.languages import base_language, fit, standard_code

_LANG = "xml:lang"
_RANKS = {"preferred": 0, "deprecated": 2, "superseded": 2, "notrecommended": 2, "forbidden": 2}
_READ_AT_A_TIME = 65_536  # characters
_USUAL, _BANNED = 1, 2


def parse_termbase(content: str, name: str, source: str, target: str) -> dict[str, str]:
    """Each source term gets its concept's preferred target term. The first concept wins."""
    try:
        check_xml(content)  # which refuses entity definitions
        root = _tree(content)
    except (InvalidRequestError, expat.ExpatError) as error:
        raise InvalidRequestError(f"{name}: {str(error).removeprefix('text: ')}") from None
    entries = list(filter(None, map(_terms, _named(root, "termEntry", "conceptEntry"))))
    languages = list(dict.fromkeys(code for entry in entries for code in entry))
    into = _best(target, languages)
    others = [each for each in languages if each != into]
    guesses = [root.get(_LANG, "en"), "en", *others[:1]] if source.lower() == "auto" else [source]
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


def _tree(content: str) -> ElementTree.Element:
    """Without namespaces and the DTD's default attributes, which each element would copy."""
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.buffer_text = builder.data, True
    for at in range(prolog_end(content), len(content), _READ_AT_A_TIME):
        checkpoint()
        parser.Parse(content[at : at + _READ_AT_A_TIME], False)
    parser.Parse("", True)
    return builder.close()


def _best(wanted: str, languages: list[str]) -> str | None:
    code = standard_code(wanted[:200]) or ""
    own = [each for each in languages if code and base_language(each) == base_language(code)]
    return max(own, key=lambda each: fit(code, each), default=None)


def _terms(entry: ElementTree.Element) -> dict[str, list[tuple[int, str]]]:
    """By language, each with its rank."""
    checkpoint()
    terms: dict[str, list[tuple[int, str]]] = {}
    for section in _named(entry, "langSet", "langSec"):
        code = standard_code((section.get(_LANG) or section.get("lang", ""))[:200])
        for group in _named(section, "tig", "ntig", "termSec") if code else ():
            notes = [
                _text(each).lower() for each in _named(group, "termNote", "administrativeStatus")
            ]
            ranks = (
                rank for word, rank in _RANKS.items() if any(x.startswith(word) for x in notes)
            )
            rank = next(ranks, _USUAL)
            written = filter(None, map(_text, _named(group, "term")))
            terms.setdefault(code or "", []).extend((rank, each) for each in written)
    return terms


def _named(parent: ElementTree.Element, *names: str) -> Iterator[ElementTree.Element]:
    """Not those within another, or nested ones would be read once for each around them."""
    pending = [parent]
    while pending:
        checkpoint()
        element = pending.pop()
        if element.tag.rpartition(":")[2] in names:
            yield element
        else:
            pending += reversed(element)


def _text(element: ElementTree.Element) -> str:
    return " ".join("".join(element.itertext()).split())
