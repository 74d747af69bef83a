"""OpenDocument's names under their usual prefixes, whichever a file has chosen."""

from crossgaze.formats.xml.elements import Node

_OASIS = "urn:oasis:names:tc:opendocument:xmlns"
_OWN = ("office", "text", "style", "table", "chart", "form", "meta", "presentation", "dr3d")
_PREFIXES = {
    **{f"{_OASIS}:{each}:1.0": each for each in _OWN},
    f"{_OASIS}:datastyle:1.0": "number",
    f"{_OASIS}:drawing:1.0": "draw",
    f"{_OASIS}:svg-compatible:1.0": "svg",
    f"{_OASIS}:xsl-fo-compatible:1.0": "fo",
    "http://purl.org/dc/elements/1.1/": "dc",
    "urn:org:documentfoundation:names:experimental:office:xmlns:loext:1.0": "loext",
}


def kind(node: Node) -> str:
    """An element's name, such as "text:p". That of an unknown vocabulary starts with the colon."""
    return f"{_PREFIXES.get(node.namespace, '')}:{node.name}"


def declared_prefixes(root: Node) -> dict[str, str]:
    """Maps each usual prefix to the file's own."""
    declared = (
        (name.removeprefix("xmlns:"), root.value_at(span))
        for name, span in root.attributes().items()
        if name.startswith("xmlns:")
    )
    return {_PREFIXES[address]: own for own, address in declared if address in _PREFIXES}


def values(node: Node) -> dict[str, str]:
    """An element's attributes, by their names without prefixes."""
    return {
        name.rpartition(":")[2]: node.value_at(span) for name, span in node.attributes().items()
    }
