"""The XML parser under every format that is written in XML.

XML is read in two steps. `check_xml` has expat refuse what is malformed, and what would take too
much time or memory. `scan` then gives the span of each tag, with a pattern that trusts its input.
Expat cannot give those spans itself, since it counts bytes and does not say where a tag ends.
A reader that needs no spans, as for a translation memory, derives from `Parser` and takes one step.
"""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import NoReturn
from xml.parsers import expat

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import CrossgazeError, InvalidRequestError
from crossgaze.text.long_strings import matches, search, slices
from crossgaze.text.markup.internal_entities import Entity, declared_at
from crossgaze.text.markup.tag_syntax import (
    MOST_ATTRIBUTES,
    TOO_MANY_ATTRIBUTES,
    line_and_column,
    refusal,
    refusal_at,
)
from crossgaze.text.markup.tree import MAX_DEPTH, TOO_DEEP
from crossgaze.text.spans import Edit, with_edits
from crossgaze_base.textfile import UnreadableFileError

# Expat reads an unfinished token again with each new piece of input. The limit is libxml2's.
LONGEST_TOKEN = 10_000_000
# Expat compares each attribute that a DOCTYPE declares with all those before it.
LONGEST_DOCTYPE = 250_000
# Expat keeps every name that it has seen. The limit is on their characters together.
MOST_IN_NAMES = 1_000_000
TOO_MANY_NAMES = f"the distinct names in the XML have over {MOST_IN_NAMES} characters"
_TOO_LONG = f"a tag, comment, CDATA section or reference has over {LONGEST_TOKEN} characters"
_NO_ENTITIES = "XML entity definitions are not accepted"
_PLAIN_WORDS = {
    expat.errors.XML_ERROR_INVALID_TOKEN: "a character is not allowed here",
    expat.errors.XML_ERROR_BAD_CHAR_REF: "a character's number is not allowed in XML",
    expat.errors.XML_ERROR_TAG_MISMATCH: "an end tag has no start tag",
}

# In well-formed XML, this matches a comment, a processing instruction, a CDATA section or a tag.
# `cdata` is a section's content, `tag` is a tag's name, and `end` is the slash of an end tag.
MARKUP = re.compile(
    r"""<!--.*?--> | <\?.*?\?> | <!\[CDATA\[(?P<cdata>(?:[^\]]++|\](?!\]>))*+)\]\]>
    | <(?P<end>/)?(?P<tag>[^\s/>]++)(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""",
    re.DOTALL | re.VERBOSE,
)
# Within such a tag, the first group is an attribute's name, and the last that matched is its value.
ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")

# Within these sections, < is an ordinary character.
_SECTION_START = re.compile(r"<!--|<\?|<!\[CDATA\[")
_SECTION_ENDS = {"<!--": "-->", "<?": "?>", "<![CDATA[": "]]>"}
_PROLOG_PART = re.compile(r"[ \t\r\n]*+(<!--|<\?|<!DOCTYPE)")
_DOCTYPE_PART = re.compile(
    r"""<!--.*?(?:-->|\Z)|<\?.*?(?:\?>|\Z)|"[^"]*+"|'[^']*+'|<!ENTITY|[<>%]""", re.DOTALL
)
_TAG_START = re.compile(
    rf"""<(?![!?])(?:[^<>"']*+(?:"[^"]*+"?|'[^']*+'?)){{0,{MOST_ATTRIBUTES}}}+[^<>"']*+"""
)
_LONG_REFERENCE = re.compile(rf"&[^&;\s]{{1000,{LONGEST_TOKEN}}}+")
# A fragment is given a root. Under a DTD that is never read, an unknown entity is no error.
_FRAGMENT_START, _FRAGMENT_END = '<!DOCTYPE fragment SYSTEM ""><fragment>', "</fragment>"
_CHECKED_AT_A_TIME = 1 << 19  # characters


class Parser:
    """An expat parser that is fed a piece at a time, and refuses what is beyond our limits."""

    def __init__(self, source: str, start: int, *, is_fragment: bool = False) -> None:
        """The first piece will begin at source[start]. Errors give their places in `source`."""
        self.roots = 0  # the number of elements that lie in no other
        self._names: dict[str, str] = {}
        self._names_counted = self._in_names = 0
        self._open: list[tuple[str, int, int]] = []  # names, with expat's lines and columns
        line, self._first_column = line_and_column(source, start)
        self._lines_before, self._root_depth = line - 1, int(is_fragment)
        self._expat = expat.ParserCreate("utf-8", intern=self._names)
        self._expat.EntityDeclHandler = lambda *_: self._refuse(_NO_ENTITIES)
        if is_fragment:
            self._expat.Parse(_FRAGMENT_START, False)
            self._open.append(("", 1, 0))
            self._first_column -= len(_FRAGMENT_START)
        self._expat.StartElementHandler, self._expat.EndElementHandler = self._start, self._end

    def feed(self, text: str, *, is_last: bool = False) -> int:
        """Returns the number of bytes that expat was given."""
        # Expat would take CR CR LF for two line ends.
        content = text.encode(errors="surrogatepass").replace(b"\r\r\n", b"\r\n")
        try:
            self._expat.Parse(content, is_last)
        except expat.ExpatError as error:
            problem, place = expat.ErrorString(error.code), None
            if len(self._open) > self._root_depth:
                name, line, column = self._open[-1]
                if problem == expat.errors.XML_ERROR_TAG_MISMATCH:
                    problem, place = f"<{name[:40]}> is not closed", (line, column)
                elif is_last and text in ("", _FRAGMENT_END):
                    problem = "it ends too early"
            self._refuse(f"malformed XML: {_PLAIN_WORDS.get(problem, problem)}", place)
        new_names = islice(reversed(self._names), len(self._names) - self._names_counted)
        self._in_names += sum(map(len, new_names))
        self._names_counted = len(self._names)
        if self._in_names > MOST_IN_NAMES:
            self._refuse(TOO_MANY_NAMES)
        return len(content)

    def close(self) -> None:
        """Free expat's buffers. Its handlers refer to this object, so the two form a cycle."""
        del self._expat

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        depth = len(self._open) - self._root_depth
        if not depth:
            self.roots += 1
        elif depth == MAX_DEPTH:
            self._refuse(TOO_DEEP)
        self._open.append((name, self._expat.CurrentLineNumber, self._expat.CurrentColumnNumber))

    def _end(self, name: str) -> None:
        self._open.pop()

    def _refuse(self, problem: str, place: tuple[int, int] | None = None) -> NoReturn:
        """`place` is a line and a column as expat counts them. The default is where expat is."""
        line, column = place or (self._expat.CurrentLineNumber, self._expat.CurrentColumnNumber)
        column += self._first_column if line == 1 else 1
        raise refusal_at(line + self._lines_before, column, problem) from None


def check_xml(source: str, *, keeps_entities: bool = False) -> int:
    """Refuse a faulty document or fragment. Returns the number of its root elements.

    Only a reader that writes each reference back as it stands may accept internal entities.
    """
    _check_sections(source)
    _check_tags(source)
    body, prolog = prolog_end(source), source
    if spans := [each.span for each in declared_entities(source).values()]:
        if not keeps_entities:
            raise refusal(source, spans[0][0], _NO_ENTITIES)
        # Expat cannot expand what it has never seen. Lines and columns stay where they are.
        blanks = (Edit(*each, re.sub(r"[^\r\n]", " ", source[slice(*each)])) for each in spans)
        prolog = with_edits(source, blanks, (0, body))
    # Expat never sees the elements under their DTD, whose default attributes each would copy.
    _parse(Parser(source, 0), slices(prolog, 0, body, _CHECKED_AT_A_TIME), "<fragment/>")
    parser = Parser(source, body, is_fragment=True)
    _parse(parser, slices(source, body, len(source), _CHECKED_AT_A_TIME), _FRAGMENT_END)
    return parser.roots


def check_xml_file(source: str, name: str, *, keeps_entities: bool = False) -> None:
    with errors_of_file(name):
        if check_xml(source, keeps_entities=keeps_entities) != 1:
            raise InvalidRequestError("malformed XML: it needs exactly one root element")


@contextmanager
def errors_of_file(name: str, kind: type[CrossgazeError] = UnreadableFileError) -> Iterator[None]:
    """Reword the parser's errors so that they name a file, and not a request's `text`."""
    try:
        yield
    except InvalidRequestError as error:
        raise kind(f"{name}: {str(error).removeprefix('text: ')}") from None


def scan(source: str) -> Iterator[re.Match[str]]:
    """The matches of MARKUP after the prolog, in a text that has passed `check_xml`."""
    return MARKUP.finditer(source, prolog_end(source))


def prolog_end(source: str) -> int:
    """The position after the XML declaration, the DOCTYPE and the comments around them."""
    return _read_prolog(source, {})


def declared_entities(source: str) -> dict[str, Entity]:
    """The internal entities, by name and in the file's order."""
    entities: dict[str, Entity] = {}
    _read_prolog(source, entities)
    return entities


def _read_prolog(source: str, entities: dict[str, Entity]) -> int:
    at = int(source.startswith("\ufeff"))
    while match := _PROLOG_PART.match(source, at):
        checkpoint()
        if match[1] == "<!DOCTYPE":
            at = _doctype_end(source, match.end(), entities)
        else:
            at = _section_end(source, match[1], match.end())
    return at


def _parse(parser: Parser, pieces: Iterator[str], ending: str) -> None:
    with closing(parser):
        for piece in pieces:
            parser.feed(piece)
        parser.feed(ending, is_last=True)


def _doctype_end(source: str, start: int, entities: dict[str, Entity]) -> int:
    depth, limit, has_parameter = 1, start + LONGEST_DOCTYPE, False
    for match in _DOCTYPE_PART.finditer(source, start, limit):
        checkpoint()
        has_parameter |= match[0] == "%"
        if match[0] == "<!ENTITY":
            name, entity = declared_at(source, match.start(), entities)
            if has_parameter or name in entities:  # so its meaning may be another declaration's
                problem = "XML entity definitions may not repeat a name, or follow a %reference;"
                raise refusal(source, match.start(), problem)
            entities[name] = entity
        depth += (match[0] in ("<", "<!ENTITY")) - (match[0] == ">")
        if depth == 0:
            return match.end()
    if limit < len(source):
        raise refusal(source, start, f"the DOCTYPE has over {LONGEST_DOCTYPE} characters")
    return len(source)


def _section_end(source: str, opening: str, at: int) -> int:
    found = source.find(_SECTION_ENDS[opening], at)
    return len(source) if found < 0 else found + len(_SECTION_ENDS[opening])


def _check_sections(source: str) -> None:
    at = 0
    while len(source) - at > LONGEST_TOKEN and (match := search(_SECTION_START, source, at)):
        checkpoint()
        at = _section_end(source, match[0], match.end())
        if at - match.start() > LONGEST_TOKEN:
            raise refusal(source, match.start(), _TOO_LONG)


def _check_tags(source: str) -> None:
    """Refuse an oversized tag or reference. Neither holds a <, so only long gaps are examined."""
    step, at = 2 * MOST_ATTRIBUTES, 0
    while at + step < len(source):
        checkpoint()
        if source.find("<", at, at + step) >= 0:
            at += step
            continue
        start, end = source.rfind("<", 0, at), source.find("<", at)
        at = end if end >= 0 else len(source)
        for found in matches(_LONG_REFERENCE, source, start + 1, at):
            if found.end() - found.start() > LONGEST_TOKEN:
                raise refusal(source, found.start(), _TOO_LONG)
        limit = min(at, start + LONGEST_TOKEN + 1)
        if start >= 0 and (tag := _TAG_START.match(source, start, limit)):
            if tag.end() - start > LONGEST_TOKEN:
                raise refusal(source, start, _TOO_LONG)
            if source.startswith(("'", '"'), tag.end(), limit):
                raise refusal(source, start, TOO_MANY_ATTRIBUTES)
