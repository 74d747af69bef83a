"""Apple's .stringsdict files: property lists of strings that vary by number, width or device."""

import re
from dataclasses import dataclass

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.arguments import ORDERED_PRINTF
from crossgaze.formats.filter import SourceFile
from crossgaze.formats.resources import limits
from crossgaze.formats.resources.resource import Key, TextFile
from crossgaze.formats.resources.strings import Dialect, Numbering, SourceString
from crossgaze.formats.resources.tree.members import Member, PluralForm, Value, too_deep
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of
from crossgaze.formats.resources.tree.xml_text import ElementText, text_of
from crossgaze.formats.resources.tree.xml_windows import Cuts
from crossgaze.formats.xml.elements import Node
from crossgaze.text.language.plurals import CATEGORIES
from crossgaze_base.textfile import Decoded, UnreadableFileError

_RULE_TYPE, _VALUE_TYPE = "NSStringFormatSpecTypeKey", "NSStringFormatValueTypeKey"
_VARIABLE = re.compile(r"%[\d$.]*+#@\w++@")
_MOST_DEPTH = 20


@dataclass(frozen=True)
class _InVariable(Numbering):
    """The dialect of a variable's forms. Their arguments cannot be given numbers, since those
    count the arguments of the whole string, of which a form may show any."""

    printf = ORDERED_PRINTF


@dataclass(slots=True, kw_only=True)
class _Form(ElementText):
    def source_string(self, dialect: Dialect) -> SourceString:
        return SourceString(self.text, _InVariable(), self.text)


class StringsDict(XmlResource):
    dialect = Numbering()
    _containers, _entries = ("dict",), ("dict", "key", "string", "array", "data")
    _cuts = Cuts(depth=2, not_after="key")

    def _decoded(self, file: SourceFile) -> Decoded:
        if file.content.startswith(b"bplist"):
            raise UnreadableFileError(
                f"{file.name} is a binary property list, as in a built app; take the project's "
                "own file, or convert this one with `plutil -convert xml1`"
            )
        return super()._decoded(file)

    def _name_in(self, key: Key) -> Key:
        """The rest is Apple's own, such as NSStringLocalizedFormatKey, or names a variable."""
        return key[:1]

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "plist")
        # A window of a long file may hold the plist's tags alone.
        if not root.children and self._is_in_parts and len(file.content) > limits.PART:
            return member_of(root, "")
        if [each.name for each in root.children[:2]] != ["dict"]:
            raise file.fault(root.start, "its <plist> must hold one <dict>")
        return _with_pairs(member_of(root, ""), root.children[0], file, 0)


def _with_pairs(member: Member, node: Node, file: TextFile, depth: int) -> Member:
    """Give a member the keys and values of a <dict>."""
    if depth == _MOST_DEPTH:
        raise file.fault(node.start, too_deep(_MOST_DEPTH))
    pairs, children = [], iter(node.children)
    for key in children:
        checkpoint()
        value = next(children, None)
        if key.name != "key":
            raise file.fault(key.start, f"a <{key.tag[:40]}> has no <key> before it")
        if value is None or value.name == "key":
            raise file.fault(key.start, "a <key> has no value after it")
        pairs.append((text_of(key.inner), key, value))
    rule = next((value.inner.strip() for name, _, value in pairs if name == _RULE_TYPE), "")
    members = [_pair(*each, rule, file, depth) for each in pairs]
    return member.adopt(members, file, node.inner_start)


def _pair(name: str, key: Node, node: Node, rule: str, file: TextFile, depth: int) -> Member:
    """`rule` is the type of the variable that the pair is in, if it is in one."""
    member = member_of(node, name)
    member.start = key.start
    if node.name == "dict":
        return _with_pairs(member, node, file, depth + 1)
    if node.name != "string":
        member.value, member.role = Value(node.span, node.source[slice(*node.span)]), "copied"
        return member
    kind, text = _Form if rule else ElementText, text_of(node.inner)
    member.value = kind((node.inner_start, node.inner_end), text, node=node, line_end=file.line_end)
    if rule == "NSStringPluralRuleType" and name in CATEGORIES:
        member.form = PluralForm("", name, (key.inner_start, key.inner_end))
    elif name in (_RULE_TYPE, _VALUE_TYPE) or not _VARIABLE.sub("", text).strip():
        member.role = "copied"
    return member
