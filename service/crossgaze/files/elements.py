"""An XML file as a tree of spans, for filters that change a few places and copy the rest."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from html import escape

from crossgaze.errors import InvalidRequestError
from crossgaze.text.markup.entities import decode
from crossgaze.text.markup.xml import check_xml, prolog_end
from crossgaze.text.spans import Edit, Mapped, Span
from crossgaze.work import pause
from crossgaze_models.textfile import UnreadableFileError

MOST_ELEMENTS = 2_000_000

_ASIDE = r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(?P<cdata>.*?)\]\]>"
_TAG = re.compile(
    rf"""{_ASIDE}|<(?P<end>/)?(?P<tag>[^\s/>]++)(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""", re.DOTALL
)
_ATTRIBUTE = re.compile(r"""\s([^\s=]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)')""")
# XML 1.0 has no way to write these.
_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


@dataclass(slots=True, eq=False)
class Node:
    """An element. Its content is source[inner_start:inner_end]."""

    source: str
    tag: str  # with its prefix
    namespace: str
    start: int
    inner_start: int
    inner_end: int
    end: int
    children: "list[Node] | tuple[()]" = ()

    @property
    def name(self) -> str:
        return self.tag.rpartition(":")[2]

    @property
    def prefix(self) -> str:
        """With its colon, for a new element in the same namespace."""
        return self.tag[: self.tag.rfind(":") + 1]

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def inner(self) -> str:
        """As it is written."""
        return self.source[self.inner_start : self.inner_end]

    @property
    def text(self) -> str:
        """As it is read, without any tags."""
        inner, parts, done = self.inner, [], 0
        for match in _TAG.finditer(inner):
            parts += [unescaped(inner[done : match.start()]), match["cdata"] or ""]
            done = match.end()
        return "".join([*parts, unescaped(inner[done:])])

    def child(self, name: str) -> "Node | None":
        return next((each for each in self.children if each.name == name), None)

    def descendants(self, *names: str) -> Iterator["Node"]:
        """In the file's order; all of them, if no name is given."""
        pending = list(reversed(self.children))
        while pending:
            pause()
            node = pending.pop()
            if not names or node.name in names:
                yield node
            pending += reversed(node.children)

    def attributes(self) -> dict[str, Span]:
        """Where each value stands, by its name with its prefix."""
        found = _ATTRIBUTE.finditer(self.source, self.start, self.inner_start)
        return {each[1]: each.span(each.lastindex or 0) for each in found}

    def get(self, attribute: str) -> str:
        span = self.attributes().get(attribute)
        return unescaped(self.source[slice(*span)]) if span else ""

    def setting(self, attribute: str, value: str) -> Edit:
        spans = self.attributes()
        if attribute in spans:
            return Edit(*spans[attribute], escape(value))
        at = max((end + 1 for _, end in spans.values()), default=self.start + 1 + len(self.tag))
        return Edit(at, at, f' {attribute}="{escape(value)}"')

    def filling(self, inner: str) -> Edit:
        """`inner` is XML."""
        if self.inner_start == self.end:
            return Edit(self.end - 2, self.end, f">{inner}</{self.tag}>")
        return Edit(self.inner_start, self.inner_end, inner)


def read_root(source: str, name: str) -> Node:
    """`name` is the file's, for the message that refuses it."""
    try:
        check_xml(source)
    except InvalidRequestError as error:
        raise UnreadableFileError(f"{name}: {str(error).removeprefix('text: ')}") from None
    top = Node(source, "", "", 0, 0, 0, 0)
    opened: list[tuple[Node, Mapping[str, str]]] = [(top, {})]  # each with its namespaces
    tags: dict[str, str] = {}  # one string for all that are alike
    count = 0
    for match in _TAG.finditer(source, prolog_end(source)):
        pause()
        if match["end"]:
            node = opened.pop()[0]
            node.inner_end, node.end = match.span()
        elif match["tag"]:
            if (count := count + 1) > MOST_ELEMENTS:
                raise UnreadableFileError(f"{name} has over {MOST_ELEMENTS} elements; split it")
            (parent, namespaces), (start, end) = opened[-1], match.span()
            node = Node(
                source, tags.setdefault(match["tag"], match["tag"]), "", start, end, end, end
            )
            if "xmlns" in match[0]:
                namespaces = {**namespaces, **_declared(node)}
            node.namespace = namespaces.get(node.prefix[:-1], "")
            parent.children = parent.children or []
            parent.children.append(node)
            if not match[0].endswith("/>"):
                opened.append((node, namespaces))
    if len(top.children) != 1:
        raise UnreadableFileError(f"{name}: malformed XML: it needs exactly one root element")
    return next(iter(top.children))


def root_name(source: str) -> str:
    """Without its prefix. `source` may be the mere start of a file, and faulty."""
    match = re.search(r"<(?:[\w.-]++:)?([\w.-]++)", re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", source))
    return match[1] if match else ""


def unescaped(xml: str) -> str:
    return decode(Mapped.verbatim(xml)).text if "&" in xml else xml


def escaped(text: str) -> str:
    return escape(_FORBIDDEN.sub("\ufffd", text), quote=False)


def _declared(node: Node) -> dict[str, str]:
    return {
        name[len("xmlns:") :]: node.source[start:end]
        for name, (start, end) in node.attributes().items()
        if name.partition(":")[0] == "xmlns"
    }
