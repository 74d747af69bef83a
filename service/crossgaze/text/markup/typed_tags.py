"""Tags that are typed into a text, in the syntaxes of apps, games, templates and subtitles.

Few of these syntaxes can be told from prose or from a variable by one tag alone, so a tag counts
when its partner is found. One without a partner stays in the text, and becomes a placeholder.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.text.inline.codes import CodeKind, CodeType, InlineCode
from crossgaze.text.language.by_language import CUES
from crossgaze.text.markup.code_types import code_type
from crossgaze.text.markup.icons import is_icon, takes_a_words_place
from crossgaze.text.spans import Span

# HTML's tags, react-i18next's <0> and Unity's <color=#f00>.
TAG = re.compile(
    r"""<!--[^<>]*+>
    | <(?P<end>/)?(?P<name>\w[\w:.-]*+)(?:[\s=](?:[^<>"']|"[^"<]*+"|'[^'<]*+')*?)?(?P<empty>/)?>""",
    re.VERBOSE,
)
_TYPED = re.compile(
    rf"""(?=[<\[{{%\\\x1b§|&~^])(?:
      (?P<angle>{TAG.pattern} | </?> | <\#[0-9A-Fa-f]{{3,8}}>)
    | (?P<override>\{{\\[^{{}}]{{1,500}}+\}})
    | (?P<square>\[/?(?:[A-Za-z\#][\w\#-]*+(?:[\ =](?:[^\[\]<\n]|\[\w++\]){{0,500}}+)?|(?<=/)|\*)\])
    | (?P<template>\{{%[^{{}}]{{1,500}}+(?<=%)\}} | \{{\{{[^{{}}]{{1,500}}+\}}\}}(?!\}}))
    | (?P<brace>%?\{{[/\#$]?\w++(?:=[^{{}}\n]{{0,500}}+|\ [^{{}}<\[\n]{{0,500}}+)?\}} | %\(\w++\)s)
    | (?P<colour>(?:(?:\x1b|\\e|\\033|\\x1[bB])\[[\d;]*+m)++ | (?:§[0-9a-fk-orA-Z!](?!\d))++
        | \|c[0-9A-Fa-f]{{8}} | \|r | \\[Cc]\[\d{{1,3}}\])
    | (?P<switch>(?:&(?:\#[0-9A-Fa-f]{{6}}|[0-9a-fk-or](?!\w*+[=;])))++ | (?:~[a-z]~)++
        | (?<![\w)\]}}])\^\d(?=[A-Za-z]{{2}})) )""",
    re.VERBOSE,
)
_MAY_HAVE_TAGS = re.compile(r"[<\[{\x1b§|\\%~^]|&[#\w]")
# Minecraft's &a looks like an accelerator, and its §5 like a section of a law, unless one of them
# has a capital, a placeholder or another code after it.
_SURE_COLOUR = re.compile(
    r"(?<![?\w])[&§](?:[0-9a-fk-or](?=[A-Z][a-z ]|[&§%{\[]|[A-Z]{3})|#[0-9A-Fa-f]{6}(?!;))"
    r"|§[a-fk-o]"
)
_NAME = re.compile(r"[\w:.-]++")
_BLOCKS = re.compile(r"p|div|[uod]l|li|d[td]|h[1-6r]|t[rdh]|table|blockquote", re.IGNORECASE)
_OPAQUE = re.compile(r"\w++:g|code|kbd|pre|samp|tt|script|style|img", re.IGNORECASE)
_TEMPLATE = re.compile(r"\{[{%][-~<%\s]*+(?P<sign>[/\#^]?)\s*+(?P<name>\w*+)")
_BRANCHES = frozenset({"else", "elif", "elsif", "elseif", "when"})
_TEMPLATES = ("{{", "{%", "go")
_GO_BLOCKS = frozenset({"if", "range", "with"})
# Ren'Py's pauses. {w} and {p} could be variables, but not right after a punctuation mark.
_PAUSE = re.compile(r"\{(?:[wp]=[\d.]++|nw|fast|done)\}|(?<=[.,!?…])\{[wp]\}")
_RESET = re.compile(r"[^\[]*+\[0*+m|§[r!]|\|r|\\[Cc]\[0\]")
_OVERRIDE = re.compile(r"\\(?:(?P<switch>[ibus])(?=[\d\\}])|1?(?P<colour>c)(?!lip)|f[ns](?![cp]))")
_ENDS_OVERRIDE = re.compile(r"\\(?:[ibus]0?|1?c|f[ns]|r[^\\}]*+)(?=[\\}])")
# {startLink} and {endLink}, %{link_start} and %{link_end}, {$START_TAG} and {$CLOSE_TAG}
_WORDS_OF_NAME = re.compile(r"[A-Z]++(?![a-z])|[A-Z]?[a-z]++")
_STARTS, _ENDS = frozenset({"start", "begin", "open"}), frozenset({"end", "close", "stop"})
_FORMATS = frozenset({"a", "anchor", "b", "bold", "em", "i", "italic", "link", "strong", "tag"})
_BEFORE_MENTION = re.compile(rf"(?<!\w)(?:{CUES.dangling}) \Z")
_BETWEEN_MENTIONS = re.compile(rf",? (?:{CUES.dangling}) | ?(?:\.\.\.|…) ?|, ")
_DEEPEST = 64
_NEAR = 2000  # characters, within which a tag's partner is looked for in other lines


class _Tag(NamedTuple):
    """A possible tag. A `close` without a name ends the last open tag of its syntax."""

    span: Span
    role: Literal["open", "close", "void", "word", "line break", "block break"]
    syntax: str = ""
    name: str = ""


def may_have_tags(text: str) -> bool:
    return _MAY_HAVE_TAGS.search(text) is not None


def without_tags(text: str) -> str:
    """A line without its tags, to judge its words by."""
    if not may_have_tags(text):
        return text
    parts, done = [], 0
    for code in typed_codes(text):
        if code.kind in ("open", "close", "void"):
            parts.append(text[done : code.span[0]])
            done = code.span[1]
    return "".join(parts) + text[done:]


def typed_codes(text: str, before: str = "", after: str = "") -> list[InlineCode]:
    """The codes of a text, in order and properly nested.

    `before` and `after` are the text around it. A tag whose partner is there is a code too.
    """
    codes: list[InlineCode] = []
    opened: list[_Tag] = []
    loose: list[Span] = []  # the closing tags whose partners are in `before`
    last_branch = (-1, -1)
    for tag in _tags(text):
        if tag.role == "open":
            opened = [*opened[-_DEEPEST:], tag]
        elif tag.role != "close":
            codes.append(InlineCode(tag.role, tag.span))
            last_branch = tag.span if tag.name in _BRANCHES else last_branch
        elif (depth := _partner(tag, opened)) is not None:
            (opening, *unclosed), opened = opened[depth:], opened[:depth]
            codes += (InlineCode("void", x.span) for x in unclosed if x.syntax == "override")
            while loose and loose[-1] > opening.span:
                codes.append(InlineCode("void", loose.pop()))
            if opening.syntax in _TEMPLATES and last_branch > opening.span:
                # No word may move into or out of a branch, so each is translated alone.
                codes += (InlineCode("block break", each.span) for each in (opening, tag))
            else:
                _add_pair(opening, tag, text, codes)
        elif tag.syntax == "override" or _is_opened_in(before, tag, text):
            loose.append(tag.span)
    codes += (InlineCode("close", span) for span in loose)
    if [(x.syntax, x.name) for x in opened[-3:]].count(("override", "c")) == 2:
        *rest, colour, restored = opened
        if colour.name == restored.name == "c":  # editors end a colour by naming the one before it
            _add_pair(colour, restored, text, codes)
            opened = rest
    for tag in opened:
        if tag.syntax == "override" or _is_closed_in(after, tag):
            codes.append(InlineCode("open", tag.span, code_type(tag.name), tag.name))
    return sorted(codes, key=lambda code: code.span)


def nearby(source: str, span: Span) -> tuple[str, str]:
    """The text on both sides of a span, as `typed_codes` takes it."""
    return source[max(span[0] - _NEAR, 0) : span[0]], source[span[1] : span[1] + _NEAR]


def _partner(closing: _Tag, opened: list[_Tag]) -> int | None:
    for depth in reversed(range(len(opened))):
        if opened[depth].syntax == closing.syntax and closing.name in ("", opened[depth].name):
            return depth
    return None


def _add_pair(opening: _Tag, closing: _Tag, text: str, codes: list[InlineCode]) -> None:
    (start, first), (last, end) = opening.span, closing.span
    if _BETWEEN_MENTIONS.fullmatch(text, first, last):  # as in "between <b> and </b>"
        return
    if opening.syntax == "variable" and not _encloses(opening.name, text, first, last):
        return
    is_element = opening.syntax in ("<", "[")
    if (is_element and _OPAQUE.fullmatch(opening.name)) or first == last:
        kind: CodeKind = "word"
    elif opening.syntax == "<" and is_icon(opening.name, text, opening.span):
        kind = "word" if takes_a_words_place(text, (start, end)) else "void"
    else:
        codes.append(InlineCode("open", opening.span, _type_of(opening.name), opening.name))
        codes.append(InlineCode("close", closing.span))
        return
    while codes and codes[-1].span[0] >= start:
        codes.pop()
    codes.append(InlineCode(kind, (start, end)))


def _type_of(name: str) -> CodeType:
    return "link" if name == "url" or "link" in name.lower() else code_type(name)


def _encloses(name: str, text: str, first: int, last: int) -> bool:
    """Whether two variables are a pair of tags, unlike those of "{startDate} to {endDate}"."""
    if not _FORMATS.isdisjoint(name.split("_")):
        return True
    return last - first > 2 and text[first].isalpha() and not text[last - 1].isspace()


def _is_opened_in(before: str, closing: _Tag, text: str) -> bool:
    spelt = text[slice(*closing.span)]
    return bool(closing.name) and "/" in spelt and spelt.replace("/", "").rstrip(">]}") in before


def _is_closed_in(after: str, opening: _Tag) -> bool:
    if not (after and (end := {"<": ">", "[": "]", "{": "}"}.get(opening.syntax))):
        return False
    at = after.find(f"{opening.syntax}/{opening.name}{end}")
    return at >= 0 and f"{opening.syntax}{opening.name}" not in after[:at]


def _tags(text: str) -> Iterator[_Tag]:
    has_colours = _SURE_COLOUR.search(text) is not None
    for match in _TYPED.finditer(text):
        checkpoint()
        spelt, span = match[0], match.span()
        if match["angle"]:
            yield from _angle_tag(match)
        elif match["override"]:
            yield _override(spelt, span)
        elif match["switch"] or (spelt[0] == "§" and has_colours and not _is_in_pair(match)):
            yield from [_Tag(span, "void")] if has_colours or spelt[0] != "&" else ()
        elif match["colour"]:
            is_reset = _RESET.fullmatch(spelt)
            yield _Tag(span, "close" if is_reset else "open", f"colour {spelt[0]}")
        elif spelt == "[*]" and "[list" in text[:_NEAR].lower():
            yield _Tag(span, "block break")
        elif _PAUSE.match(text, span[0]):
            yield _Tag(span, "void")
        elif match["template"]:
            yield from _template_tag(spelt, span)
        elif name := _NAME.search(spelt):
            role: Literal["open", "close"] = "close" if spelt[1] == "/" else "open"
            variable = _variable(name[0], span) if match["brace"] and spelt[1] != "/" else None
            yield variable or _Tag(span, role, spelt[0], name[0])
        elif spelt == "[/]":
            yield _Tag(span, "close", "[")


def _is_in_pair(colour: re.Match[str]) -> bool:
    """Whether a § code is a reset, or the last code before one. Any other holds until the next."""
    following = colour.string.find("§", colour.end(), colour.end() + _NEAR)
    is_last = following >= 0 and colour.string.startswith(("§r", "§!"), following)
    return is_last or colour[0] in ("§r", "§!")


def _angle_tag(match: re.Match[str]) -> Iterator[_Tag]:
    spelt, (start, end) = match[0], match.span()
    name = match["name"] or ("color" if spelt[1] == "#" else "")
    if spelt[1] == "!":
        yield _Tag((start, end), "void")
    elif name.lower() == "br" or _BLOCKS.fullmatch(name):
        if not _is_mentioned(match, name):
            yield _Tag((start, end), "line break" if name.lower() == "br" else "block break")
    elif match["empty"] or name.lower() == "img":
        yield _Tag((start, end), "word")
    else:
        yield _Tag((start, end), "close" if spelt[1] == "/" else "open", "<", name)


def _is_mentioned(tag: re.Match[str], name: str) -> bool:
    """Whether a sentence speaks of a tag that would break it, as in "Use <p> for paragraphs"."""
    text, (start, end) = tag.string, tag.span()
    if text[start - 1 : start] != " " or text[end : end + 1] not in " .,":
        return False
    before, after = nearby(text, (start, end))
    if _BEFORE_MENTION.search(before[-20:]):
        return True
    is_paired = f"<{name}" in before if tag["end"] else f"</{name}" in after
    return name.lower() != "br" and not is_paired and before[-2:-1].isalpha()


def _override(spelt: str, span: Span) -> _Tag:
    """An override of ASS subtitles, such as {\\i1}, which holds until another undoes it."""
    styles = [each[0][1:].lstrip("1") for each in _OVERRIDE.finditer(spelt)]
    endings = len(_ENDS_OVERRIDE.findall(spelt))
    if endings and endings >= len(styles):
        return _Tag(span, "close", "override", styles[0] if len(styles) == 1 else "")
    # One that also places the line must not move with a word.
    is_pure = len(styles) == spelt.count("\\") and not endings
    return _Tag(span, "open", "override", styles[0]) if is_pure else _Tag(span, "void")


def _template_tag(spelt: str, span: Span) -> Iterator[_Tag]:
    """A tag of Mustache, Handlebars, Jinja, Liquid or Go."""
    head = _TEMPLATE.match(spelt)
    assert head  # its name may be empty
    name, syntax = head["name"], spelt[:2]
    if name in _BRANCHES:
        yield _Tag(span, "block break", syntax, name)
    elif head["sign"] == "/":
        yield _Tag(span, "close", syntax, name)
    elif name.startswith("end") and syntax == "{%":
        yield _Tag(span, "close", syntax, name.removeprefix("end"))
    elif name == "end":
        yield _Tag(span, "close", "go")
    elif name in _GO_BLOCKS and syntax == "{{" and not head["sign"]:
        yield _Tag(span, "open", "go", name)
    elif name:
        yield _variable(name, span) or _Tag(span, "open", syntax, name)


def _variable(name: str, span: Span) -> _Tag | None:
    """The tag that a variable stands for, if its name says that it starts or ends something."""
    words = [each.lower() for each in _WORDS_OF_NAME.findall(name)]
    rest = "_".join(each for each in words if each not in _STARTS | _ENDS) or "_"
    if _STARTS.isdisjoint(words) == _ENDS.isdisjoint(words):
        return None
    return _Tag(span, "close" if _STARTS.isdisjoint(words) else "open", "variable", rest)
