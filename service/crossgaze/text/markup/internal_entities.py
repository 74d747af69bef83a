"""The entities that an XML file declares for itself, such as <!ENTITY app "Notes">.

None is ever expanded. A reference is carried through the translation as a placeholder.
"""

import re
from typing import NamedTuple

from crossgaze.text.markup.tag_syntax import refusal
from crossgaze.text.spans import Span

# The file goes on to other programs, which do expand its entities.
LONGEST_EXPANSION = 100_000
PREDEFINED = ("amp", "lt", "gt", "quot", "apos")
REFERENCE = re.compile(r"&([^\W\d][\w.-]*+);")
DECLARATION = re.compile(
    r"""<!ENTITY\s++(?P<name>[^\W\d][\w.-]*+)\s++(?P<value>"[^"%]*+"|'[^'%]*+')\s*+>"""
)


class Entity(NamedTuple):
    span: Span  # of its declaration
    value: str  # as it is written
    length: int  # if it were expanded


def declared_at(source: str, start: int, earlier: dict[str, Entity]) -> tuple[str, Entity]:
    """Read the declaration that starts here, or refuse it."""
    if not (match := DECLARATION.match(source, start)):
        raise refusal(source, start, "XML entity definitions may only give a name to a text")
    value = match["value"][1:-1]
    names = [each for each in REFERENCE.findall(value) if each not in PREDEFINED]
    if not earlier.keys() >= set(names):
        raise refusal(source, start, "XML entity definitions may only use the ones before them")
    length = len(value) + sum(earlier[each].length for each in names)
    if length > LONGEST_EXPANSION:
        problem = f"XML entity definitions may not expand to over {LONGEST_EXPANSION} characters"
        raise refusal(source, start, problem)
    return match["name"], Entity(match.span(), value, length)
