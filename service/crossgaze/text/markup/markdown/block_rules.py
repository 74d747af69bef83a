"""markdown-it block rules for what site generators add, and no plug-in reads as they do.

Each pushes a token whose `meta` has the spans, in the parsed text, of what is to be translated.
"""

import re

from markdown_it import rules_block
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock

from crossgaze.text.markup.html import CODE_COMPONENTS
from crossgaze.text.markup.markdown import embedded, metadata
from crossgaze.text.spans import Span

# The plug-in for admonitions knows no tabs, and ends a body at two blank lines.
_SECTION = re.compile(
    r"""(?:!!!|\?\?\?\+?) [ ]?[\w-]++ (?:[ ]++[\w-]++)*+ (?:[ ]++"(?P<title>.*)")? [ \t]*+$
    | ===[!+]{0,2} [ ]++ "(?P<tab>.*)" [ \t]*+$""",
    re.VERBOSE,
)
_ASIDES = "note|tip|info|warning|danger|caution|important|details|success|secondary"
_FENCED_TITLE = re.compile(
    rf""":{{2,}}+ (?: [\w-]++\[(?P<label>.*)\]
        | (?:[\w-]++|[ ](?:{_ASIDES})) [ ]++(?P<title>[^{{\s].*) )
    | :{{3,}}+ \{{(?:{_ASIDES}|admonition|dropdown)\}} [ ]++ (?P<heading>\S.*)
    | /{{3,}}+ [ ][\w-]++ [ ]\|[ ] (?P<block>.+)""",
    re.VERBOSE,
)
_NO_TEXT = re.compile(
    rf""":{{3,}}+.* | /{{3,}}+(?:[ ][\w-]++(?:[ ]\|.*)?)? | \[TOC\] | -++8<-++.* | \*\[[^\]]++\]:.*
    | ::(?:[a-z][\w-]*+(?:[\[{{].*)?)? | \[\[_?(?i:toc)_?\]\] | \([\w.:-]++\)= | <<<[ ]\S++.*
    | \[!(?i:include|div|video|code[\w-]*+)[ \[].*\]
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
# MyST's admonitions in fences, and the options that follow the first line of a directive.
_FENCED_ASIDE = re.compile(
    rf"(?P<fence>`{{3,}}+)\{{(?:{_ASIDES}|admonition|attention|dropdown|error|hint|seealso)\}}"
    r"[ ]*+(?P<title>[^\s`][^`]*+)?$"
)
_OPTIONS = re.compile(r"(?:\n[ \t]*+:[a-z][\w-]*+:(?:[ ].*+)?(?![^\n]))*+")
_DISPLAY_FORMULA = re.compile(
    r"\\\[[ \t]*+(?=\n)(?:[^\\]|\\[^\[\]])++\\\]"
    r"|\\begin(\{[A-Za-z]++\*?\})(?:(?!\\(?:begin|end)\1)[\s\S])*+\\end\1"
)
_GRID = re.compile(r"\+[-=:]{2}[-=:+]*+(?:[ \t]*+\n[ \t]*+[+|].*+){2,}+")
_MARKDOWN_IN_HTML = re.compile(r"""<[a-z]++(?=[^<>]*?\smarkdown(?!=["']?0)[\s=>])[^<>]*+>\s*+$""")
# A definition that links to # or <> is a comment.
_TITLED = re.compile(
    r"""\[(?:[^\\\]]|\\.)++\]: [\s>]*+ (?!\#\s|<>) (?:<[^<>\n]*+>|\S++) [\s>]++
    (?P<title> "(?:[^"\\]|\\.)++" | '(?:[^'\\]|\\.)++' | \((?:[^()\\]|\\.)++\) )""",
    re.VERBOSE | re.DOTALL,
)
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
    _push_section(state, line, range(line + 1, last), last, indent, _named_spans(head))
    return True


def fenced_section(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MyST's admonition, which looks like fenced code and holds Markdown."""
    head = _FENCED_ASIDE.match(state.src, _start(state, line), state.eMarks[line])
    if not head or state.is_code_block(line) or silent:
        return bool(head) and not state.is_code_block(line)
    first = last = line + 1 + state.src.count("\n", head.end(), _options_end(state, line, end))
    while last < end:
        text = state.src[_start(state, last) : state.eMarks[last]].rstrip()
        state.env["window"].charge(len(text))
        if text.startswith(head["fence"]) and not text.strip("`"):
            break
        last += 1
    spans = [head.span("title")] if head["title"] else []
    _push_section(state, line, range(first, last), min(last + 1, end), state.blkIndent, spans)
    return True


def _push_section(
    state: StateBlock, line: int, body: range, end: int, indent: int, title: list[Span]
) -> None:
    token = state.push("section_open", "", 1)
    token.map, token.meta = [line, end], {"kind": "title", "spans": title}
    outer = state.blkIndent, state.lineMax
    state.blkIndent, state.lineMax = indent, body.stop
    state.md.block.tokenize(state, body.start, body.stop)
    (state.blkIndent, state.lineMax), state.line = outer, end
    state.push("section_close", "", -1)


def _options_end(state: StateBlock, line: int, end: int) -> int:
    at = state.eMarks[line]
    options = _OPTIONS.match(state.src, at, min(state.eMarks[end - 1], at + embedded.LONGEST))
    return options.end() if options else at


def verbatim(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A displayed formula of TeX, or a grid table. Neither survives a change to its lines."""
    text, start = state.src, _start(state, line)
    if not text.startswith(("\\", "+"), start) or state.is_code_block(line):
        return False
    limit = min(state.eMarks[end - 1], start + embedded.LONGEST)
    formula = _DISPLAY_FORMULA.match(text, start, limit)
    match = formula or _GRID.match(text, start, limit)
    if not match and text.startswith("\\begin{", start):
        state.env["window"].charge((limit - start) // 16)
    if not match or text[match.end() : limit].partition("\n")[0].strip():
        return False
    return silent or _push(state, line, match.end(), "grid", [] if formula else [match.span()])


def markdown_in_html(state: StateBlock, line: int, _end: int, silent: bool) -> bool:
    """A start tag whose attribute `markdown` says that what follows it is no HTML."""
    match = _MARKDOWN_IN_HTML.match(state.src, _start(state, line), state.eMarks[line])
    if not match or state.is_code_block(line) or silent:
        return bool(match) and not state.is_code_block(line)
    return _push(state, line, match.end(), "html", [match.span()])


def directive(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A line that instructs the generator. At most its title is text."""
    span = _start(state, line), state.eMarks[line]
    match = _NO_TEXT.fullmatch(state.src[slice(*span)].rstrip())
    if not match or state.is_code_block(line) or silent:
        return bool(match) and not state.is_code_block(line)
    if match["label"]:
        state.env["references"].setdefault(normalizeReference(match["label"]), {"map": [line]})
    last = _options_end(state, line, end) if match[0].startswith(":::{") else span[1]
    return _push(state, line, last, "title", _named_spans(_FENCED_TITLE.match(state.src, *span)))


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
    assert match  # the line is not empty
    opens_code = match["name"] in CODE_COMPONENTS and not (match["closing"] or match["empty"])
    name, limit = f"<{match['name']}", state.eMarks[end - 1]
    if opens_code and (closing := window.end_of_code(name, match.start(), limit)):
        _push(state, line, closing, "attribute", list(embedded.readable_values(text, start, at)))
        state.tokens[-1].meta["opener"] = f"{name}>"
        return True
    if "{" in text[start:at] and embedded.holds_prose(text[text.index("{", start) : at]):
        return _push(state, line, at, "kept", [(start, at)])
    return _push(state, line, at, "attribute", list(embedded.readable_values(text, start, at)))


def header(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    """The fields with which a page of Pelican or MultiMarkdown starts."""
    if line or state.level or not state.env["window"].is_first:
        return False
    end, values = metadata.read_header(state.src)
    return bool(end) and _push(state, line, end, "title", values)


def definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark's definition of a link, with the span of its title."""
    if not rules_block.reference(state, line, end, silent):
        return False
    if not silent and (meta := state.tokens[-1].meta)["title"]:
        titled = _TITLED.match(state.src, _start(state, line), state.eMarks[state.line - 1])
        meta |= {"kind": "link title", "spans": _named_spans(titled)}
    return True


# The rules that may end a paragraph, in the order in which they are tried.
INTERRUPTING = (section, fenced_section, directive, template, verbatim, markdown_in_html)
