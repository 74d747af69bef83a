""".NET's .resx files and the .resw files of Windows apps, which have the same syntax."""

import re
from dataclasses import dataclass, replace
from typing import Self

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.arguments import BRACE_FORMAT, Message
from crossgaze.formats.resources.dotnet.locks import locks_in
from crossgaze.formats.resources.file_filters import with_filters_blanked
from crossgaze.formats.resources.resource import TextFile
from crossgaze.formats.resources.strings import Dialect, SourceString
from crossgaze.formats.resources.tree.members import Member
from crossgaze.formats.resources.tree.xml_resource import XmlResource, member_of
from crossgaze.formats.resources.tree.xml_text import ElementText, text_of
from crossgaze.formats.resources.tree.xml_windows import Cuts
from crossgaze.formats.xml.elements import Node
from crossgaze.text.document import Document
from crossgaze.text.markup import TextFormat
from crossgaze.text.markup.markup_in_strings import read_string
from crossgaze.text.markup.typed_tags import TAG
from crossgaze.text.spans import OBJECT
from crossgaze.util.lazy import cached_property

_FORMAT_ITEM = re.compile(r"\{\{|\}\}|(\{(?:\w*+) *+(?:, *+-?\d++ *+)?(?::[^{}]*+)?\})")
# The start tag of a picture, a file reference or another value that is no string.
_TYPED = re.compile(r"""\s(?:mimetype\s*+=|type\s*+=\s*+["'](?!System\.String\s*+[,"']|["']))""")
_FORM_DESIGNERS_KEYS = ('name="&gt;&gt;', 'name=">>', 'name="$this.')
# These properties of a control name something, or take one of a few fixed words.
_NEVER_TEXT = re.compile(
    r"""(?:Selected|State)?ImageKey | ImageLocation | ShortcutKeyDisplayString | CustomFormat
    | FormatString | HelpKeyword | HelpNamespace | DataPropertyName | (?:Display|Value|Data)Member
    | DefaultExt | FontFamily | FontWeight | FontStyle | FlowDirection | NavigateUri | UriSource
    | AccessKey | AutomationId | (?:Horizontal|Vertical)(?:Content)?Alignment | TextAlignment
    | TextWrapping | TextTrimming | Glyph | CssClass | (?:Image|Navigate|PostBack)Url""",
    re.VERBOSE,
)
# So do these, but where keys are not known to be properties, "Account.Name" is a label.
_NO_TEXT_IN_A_CONTROL = re.compile(
    r"""Name | Type | Parent | ZOrder | Tag | Mask | Format | Font | FileName | Url | Rtf | Source
    | Visibility | Orientation | (?:Min|Max)?(?:Width|Height) | Margin | Padding | Foreground
    | Background | Icon | Symbol | Key | Modifiers | Language | Anchor | Dock | ImeMode
    | (?:Text|Image|Check)Align | (?:Back|Fore)Color | RightToLeft | StartPosition
    | ShortcutKeys""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class _DotNet(Dialect):
    """The dialect of .NET, whose composite formats write a literal brace twice."""

    locked: tuple[str, ...] = ()  # terms that stay as they are

    def flags(self, text: str) -> tuple[str, ...]:
        rest = _FORMAT_ITEM.sub("", text)
        if "{" not in rest and "}" not in rest and any(_FORMAT_ITEM.findall(text)):
            return (BRACE_FORMAT,)
        return super().flags(text)

    def parse(self, text: str, text_format: TextFormat, target: str) -> Document:
        shown = with_filters_blanked(self._without_locked(text))
        return replace(read_string(shown, text_format, target), source=text)

    def written(self, translation: str, source: str) -> str:
        return translation

    def _without_locked(self, text: str) -> str:
        if not self.locked:
            return text
        terms = "|".join(
            r"(?<!\w)" * term[0].isalnum() + re.escape(term) + r"(?!\w)" * term[-1].isalnum()
            for term in sorted(self.locked, key=len, reverse=True)
        )
        # A tag is kept anyway, and would be no tag with a hole in it.
        pattern = re.compile(rf"(?P<tag>(?x:{TAG.pattern}))|{terms}")
        return pattern.sub(lambda each: each["tag"] or OBJECT * len(each[0]), text)


@dataclass(slots=True, kw_only=True)
class _String(ElementText):
    """The value of a <data> element."""

    comment: Node | None
    locked: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        return (self.comment.source[slice(*self.comment.span)],) if self.comment else ()

    def source_string(self, dialect: Dialect) -> SourceString:
        if not self.locked:
            return SourceString(self.text, dialect, self.text)
        # An argument is protected already, so only the words around one are looked for.
        arguments = Message(self.text, dialect.flags(self.text)).arguments
        between = "|".join(map(re.escape, dict.fromkeys(arguments))) or "(?!)"
        terms = (each.strip() for term in self.locked for each in re.split(between, term))
        return SourceString(self.text, _DotNet(tuple(filter(None, terms))), self.text)


class Resx(XmlResource):
    """`sync` leaves out what is no string, since .NET then takes the neutral language's value."""

    dialect = _DotNet()
    _containers, _entries = (), ("data",)
    _cuts = Cuts(not_entries=_TYPED)

    @cached_property
    def _has_properties(self) -> bool:
        """Whether a key with a dot names a control's property, as in a file of Windows Forms."""
        is_resw = self.file.name.lower().endswith(".resw")
        return is_resw or any(each in self.source.text for each in _FORM_DESIGNERS_KEYS)

    def _for_a_part(self) -> Self:
        own = super()._for_a_part()
        own._has_properties = self._has_properties  # which only the whole file shows
        return own

    def _parse(self, file: TextFile) -> Member:
        root = self._root_element(file, "root")
        members = [self._member(each, file) for each in root.children]
        return member_of(root, "").adopt(members, file, root.inner_start)

    def _member(self, node: Node, file: TextFile) -> Member:
        checkpoint()
        name = node.get("name")
        if node.name != "data":
            is_heading = node.name in ("schema", "resheader")
            return member_of(node, f"<{node.name}>{name}", "note" if is_heading else "private")
        if not name:
            raise file.fault(node.start, "a <data> has no name")
        holder, comment = node.child("value") or node, node.child("comment")
        is_typed = _TYPED.search(node.source, node.start, node.inner_start)
        if is_typed or holder.descendant_count or not self._is_text(name):
            return member_of(node, name, "private")
        instructions = text_of(comment.inner) if comment else ""
        file.check_string(instructions, node.start)
        locks = locks_in(instructions, self.file.target)
        value = _String(
            (holder.inner_start, holder.inner_end),
            text_of(holder.inner),
            node=holder,
            line_end=file.line_end,
            comment=comment,
            locked=locks.terms,
        )
        return member_of(node, name, "copied" if locks.is_whole else "text", value)

    def _is_text(self, name: str) -> bool:
        control, _, own = name.rpartition(".")
        if name.startswith(">>") or (control and _NEVER_TEXT.fullmatch(own)):
            return False
        # A screen reader speaks AutomationProperties.Name.
        is_property = self._has_properties and control and not control.endswith("Properties")
        return not (is_property and _NO_TEXT_IN_A_CONTROL.fullmatch(own))
