"""markdown-it block rules for what site generators add, and no plug-in reads as they do.

Each pushes a token whose `meta` has the spans, in the parsed text, of what is to be translated.
"""

import re

from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock

from crossgaze.text.markup.markdown import embedded
from crossgaze.text.spans import Span

# The plug-in for admonitions knows no tabs, and ends a body at two blank lines.
_SECTION = re.compile(
    r"""(?:!!!|\?\?\?\+?) [ ]?[\w-]++ (?:[ ]++[\w-]++)*+ (?:[ ]++"(?P<title>.*)")? [ \t]*+$
    | ===[!+]{0,2} [ ]++ "(?P<tab>.*)" [ \t]*+$""",
    re.VERBOSE,
)
_ASIDES = "note|tip|info|warning|danger|caution|important|details|success|secondary"
_FENCED_TITLE = re.compile(
    rf""":{{3,}}+ (?: [\w-]++\[(?P<label>.*)\]
        | (?:[\w-]++|[ ](?:{_ASIDES})) [ ]++(?P<title>[^{{\s].*) )
    | /{{3,}}+ [ ][\w-]++ [ ]\|[ ] (?P<block>.+)""",
    re.VERBOSE,
)
_NO_TEXT = re.compile(
    rf""":{{3,}}+.* | /{{3,}}+(?:[ ][\w-]++(?:[ ]\|.*)?)? | \[TOC\] | -++8<-++.* | \*\[[^\]]++\]:.*
    | {embedded.ATTRIBUTE_LIST} | \[(?P<label>[^\]^]++)\]:[ ]*+\S*?\{{[{{%].*""",
    re.VERBOSE,
)
_TEMPLATES = re.compile(rf"(?:(?=\{{%|\{{\{{[<%])(?:{embedded.TEMPLATE})[ \t]*+)++(?![^\n])")
_STATEMENT = re.compile(
    r"""import \s++ (?: ["'] | [\w*\s,]*+\{ | [\w*,\s]{1,200}?\sfrom\s++["'] )
    | export \s++ (?: (?:const|let|var)\s++\w++\s*+= | (?:async\s)?function\b
                    | default\s++(?:function\b|[({]|\w++;?$) | [{*] )""",
    re.VERBOSE | re.MULTILINE,
)
_COMPONENT = re.compile(r"</?[A-Z][a-z]|<[^<>]{0,400}=\{(?![{%])")
_SPACES = re.compile(r"[ \t]*+")


def _start(state: StateBlock, line: int) -> int:
    return state.bMarks[line] + state.tShift[line]


def _push(state: StateBlock, line: int, end: int, kind: str, spans: list[Span]) -> bool:
    """A block from a line to the one that holds the position `end`."""
    state.line = line + 1 + state.src.count("\n", _start(state, line), end)
    token = state.push("foreign", "", 0)
    token.map, token.meta = [line, state.line], {"kind": kind, "spans": spans}
    return True


def _named_spans(match: re.Match[str] | None) -> list[Span]:
    return [match.span(match.lastgroup)] if match and match.lastgroup else []


def section(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """An MkDocs admonition or tab, whose body is indented by four."""
    head = _SECTION.match(state.src, _start(state, line), state.eMarks[line])
    if not head or state.is_code_block(line) or silent:
        return bool(head) and not state.is_code_block(line)
    indent, last = state.sCount[line] + 4, line + 1
    while last < end and (state.isEmpty(last) or state.sCount[last] >= indent):
        last += 1
    token = state.push("section_open", "", 1)
    token.map, token.meta = [line, last], {"kind": "title", "spans": _named_spans(head)}
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, last
    state.md.block.tokenize(state, line + 1, last)
    (state.blkIndent, state.lineMax), state.line = outer, last
    state.push("section_close", "", -1)
    return True


def directive(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """A line that instructs the generator. At most its title is text."""
    span = _start(state, line), state.eMarks[line]
    match = _NO_TEXT.fullmatch(state.src[slice(*span)].rstrip())
    if not match or state.is_code_block(line) or silent:
        return bool(match) and not state.is_code_block(line)
    if match["label"]:
        state.env["references"].setdefault(normalizeReference(match["label"]), {"map": [line]})
    return _push(state, line, span[1], "title", _named_spans(_FENCED_TITLE.match(state.src, *span)))


def template(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Template tags on lines of their own, with the code that a pair of them may hold."""
    start, limit = _start(state, line), state.eMarks[end - 1]
    match = _TEMPLATES.match(state.src, start, min(limit, start + embedded.LONGEST))
    if not match or state.is_code_block(line) or silent:
        return bool(match) and not state.is_code_block(line)
    name = embedded.code_opener(match[0])
    if name and (closing := state.env["window"].end_of_code(name, start, limit)):
        _push(state, line, closing, "kept", [])
        state.tokens[-1].meta["opener"] = f"{{% {name} %}}"
        return True
    kept = [match.span()] if embedded.holds_prose(match[0]) else []
    return _push(state, line, match.end(), "kept", kept)


def statement(state: StateBlock, line: int, end: int, _silent: bool) -> bool:
    """MDX's import or export, which ends at a blank line outside its braces."""
    if state.level or state.sCount[line] or not _STATEMENT.match(state.src, _start(state, line)):
        return False
    depth, ends = 0, []  # the lines that a blank one follows
    for last in range(line, end):
        text = state.src[state.bMarks[last] : state.eMarks[last]]
        state.env["window"].charge(len(text))
        depth += sum(map(text.count, "{[(")) - sum(map(text.count, "}])"))
        if last + 1 == end or state.isEmpty(last + 1):
            ends.append(last)
            if depth <= 0:
                break
    # A bracket in a string may never close, and must not swallow the page.
    return _push(state, line, state.eMarks[ends[-1] if depth <= 0 else ends[0]], "kept", [])


def elements(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Lines of nothing but JSX. Outside MDX, only those that cannot be HTML."""
    text, window = state.src, state.env["window"]
    at = start = _start(state, line)
    if not text.startswith(("<", "{"), at) or state.is_code_block(line):
        return False
    if not (window.is_mdx or _COMPONENT.match(text, at)):
        return False
    limit = min(state.eMarks[end - 1], at + embedded.LONGEST)
    while at < limit and text[at] != "\n":
        if not (match := embedded.JSX.match(text, at, limit)):
            window.charge(min(limit - at, embedded.LONGEST) // 16)
            return False
        spaces = _SPACES.match(text, match.end())
        at = spaces.end() if spaces else limit
    if silent:
        return True
    if "{" in text[start:at] and embedded.holds_prose(text[text.index("{", start) : at]):
        return _push(state, line, at, "kept", [(start, at)])
    return _push(state, line, at, "attribute", list(embedded.readable_values(text, start, at)))
