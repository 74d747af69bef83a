"""Read a PO file's entries one at a time, with the spans that a translation changes.

polib and Babel read a whole file at once, give no spans, and do not write back what they read.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.review.qa_notes import AUTHOR
from crossgaze.text import sizes
from crossgaze.text.spans import Span
from crossgaze_base.textfile import Line, lines_of, unreadable

OUR_COMMENT = f"# {AUTHOR}: "
TRANSLATORS_COMMENT = re.compile(r"#(?![.:,|~])")

_LONGEST_ENTRY = 10 * sizes.WHOLE
_MOST_OF_OUR_COMMENTS = 1000  # we write a dozen at most
_STATEMENT = re.compile(
    r'(?P<keyword>msgctxt|msgid|msgid_plural|msgstr(?:\[\d\])?|)\s*+"(?P<string>(?:[^"\\]++|\\.)*+)"'
)
# What may come before each keyword, in one entry. A form, such as msgstr[0], is "msgstr[".
_FOLLOWS = {
    "msgctxt": {""},
    "msgid": {"", "msgctxt"},
    "msgid_plural": {"msgid"},
    "msgstr": {"msgid", "msgid_plural"},
    "msgstr[": {"msgid", "msgid_plural", "msgstr["},
}
_OUT_OF_PLACE = "out of place; an entry is msgctxt, msgid, msgid_plural and msgstr, in that order"
_BYTE = r"\\(?:([0-3]?[0-7]{1,2})|x([0-9A-Fa-f]{1,2}))"
_ESCAPE = re.compile(rf"(?P<bytes>(?:{_BYTE})++)|\\.")
_MEANINGS = dict(zip('\\"ntrvbf', '\\"\n\t\r\v\b\f', strict=True))
_SPELLINGS = {ord(meaning): f"\\{letter}" for letter, meaning in _MEANINGS.items()}


@dataclass
class Entry:
    """A message of a catalog, with its translations and the spans of the lines that we change."""

    line: int = 0  # of msgid, from 1
    strings: dict[str, str] = field(default_factory=dict)  # by keyword
    flags: list[str] = field(default_factory=list)
    flags_at: Span | None = None  # the last line of flags, or the empty span where one belongs
    translation_at: Span = (0, 0)  # the lines of msgstr
    our_comments: list[Span] = field(default_factory=list)
    comments_end: int | None = None  # of the translator's comments, which come first

    @property
    def is_header(self) -> bool:
        return not self.strings["msgid"] and "msgctxt" not in self.strings

    @property
    def key(self) -> tuple[str, ...]:
        context = [self.strings["msgctxt"]] if "msgctxt" in self.strings else []
        return (*context, self.strings["msgid"])

    @property
    def sources(self) -> list[str]:
        """The singular, and the plural if there is one."""
        return [self.strings["msgid"], *filter(None, [self.strings.get("msgid_plural")])]

    @property
    def plural_forms(self) -> list[str]:
        return [string for keyword, string in self.strings.items() if keyword.startswith("msgstr[")]

    @property
    def translation(self) -> str | None:
        """The first translation that the entry has, even a fuzzy one or a single plural form."""
        return next(filter(None, [self.strings.get("msgstr"), *self.plural_forms]), None)


def read_entries(text: str, name: str) -> Iterator[Entry]:
    return entries_in(lines_of(text), name)


def entries_in(lines: Iterable[Line], name: str) -> Iterator[Entry]:
    entry, comments, keyword, size = None, Entry(), "", 0
    strings: dict[str, list[str]] = {}  # the entry's, a line at a time
    for line in lines:
        checkpoint()
        if len(line.text) > _LONGEST_ENTRY:
            raise unreadable(name, line.number, f"a line has over {_LONGEST_ENTRY} characters")
        stripped = line.text.strip()
        if not stripped or stripped.startswith("#"):
            _note_comment(comments, line, stripped)
            if len(comments.our_comments) > _MOST_OF_OUR_COMMENTS:
                cause = f"an entry has over {_MOST_OF_OUR_COMMENTS} comments of {AUTHOR}'s"
                raise unreadable(name, line.number, cause)
            continue
        if (size := size + len(stripped)) > _LONGEST_ENTRY:
            raise unreadable(name, line.number, f"an entry has over {_LONGEST_ENTRY} characters")
        if not (match := _STATEMENT.fullmatch(stripped)):
            cause = "expected a comment, or a keyword and a quoted string"
            raise unreadable(name, line.number, cause)
        if entry and keyword.startswith("msgstr") and match["keyword"] in ("msgctxt", "msgid"):
            yield _complete(entry, strings, name)
            entry, keyword, size, strings = None, "", len(stripped), {}
        if not _may_follow(match["keyword"], keyword):
            raise unreadable(name, line.number, _OUT_OF_PLACE)
        if entry is None:
            entry = comments
            entry.flags_at = entry.flags_at or (line.start, line.start)
            entry.comments_end = line.start if entry.comments_end is None else entry.comments_end
        if comments is entry or comments.our_comments or comments.comments_end is not None:
            comments = Entry()
        keyword = match["keyword"] or keyword
        _note_line(entry, keyword, line, is_first=keyword not in strings)
        strings.setdefault(keyword, []).append(_ESCAPE.sub(_unescaped, match["string"]))
    if entry:
        yield _complete(entry, strings, name)


def with_gettext_line_ends(text: str) -> str:
    """The text with only LF and CRLF, since gettext accepts no other carriage return."""
    if "\r" not in text or text.count("\r") == text.count("\r\n"):
        return text
    # This works on bytes, since a copy of a str may be four times as large. No text has a NUL.
    content = text.encode(errors="surrogatepass")
    for old, new in ((b"\r\r\n", b"\0"), (b"\r\n", b"\0"), (b"\r", b"\n"), (b"\0", b"\r\n")):
        checkpoint()
        content = content.replace(old, new)
    return content.decode(errors="surrogatepass")


def translation_lines(texts: Sequence[str], *, is_plural: bool = False) -> list[str]:
    """The lines of an entry's msgstr, or of msgstr[0] and its other forms."""
    keywords = (f"msgstr[{at}]" if is_plural else "msgstr" for at in range(len(texts)))
    return [line for each in zip(keywords, texts, strict=True) for line in _string_lines(*each)]


def _string_lines(keyword: str, value: str) -> list[str]:
    lines = re.findall(r"[^\n]*+\n|[^\n]++", value)
    parts = [f'"{each.translate(_SPELLINGS)}"' for each in lines]
    return [f"{keyword} {parts[0]}"] if len(parts) == 1 else [f'{keyword} ""', *parts]


def comment_changes(entry: Entry, remarks: Sequence[str]) -> list[tuple[Span, list[str]]]:
    """Replace our comments on an entry. They are translator's comments, which msgmerge keeps."""
    assert entry.comments_end is not None
    # gettext would take the next line for more of a comment that ends in a backslash.
    lines = [OUR_COMMENT + each + "." * each.endswith("\\") for each in remarks]
    return [*((each, []) for each in entry.our_comments), ((entry.comments_end,) * 2, lines)]


@cache
def _may_follow(keyword: str, last: str) -> bool:
    """An empty keyword is a string that continues the last one."""
    kind, last_kind = (each.rstrip("0123456789]") for each in (keyword, last))
    return last_kind in _FOLLOWS[kind] if keyword else bool(last)


def _note_comment(entry: Entry, line: Line, comment: str) -> None:
    if comment and entry.comments_end is None and not TRANSLATORS_COMMENT.match(comment):
        entry.comments_end = line.start
    if comment.startswith("#~"):  # the comments so far were an obsolete entry's
        entry.flags, entry.flags_at, entry.our_comments, entry.comments_end = [], None, [], None
    elif comment.startswith(OUR_COMMENT):
        entry.our_comments.append((line.start, line.end))
    elif comment.startswith("#,"):
        entry.flags = [*entry.flags, *comment[2 : sizes.PIECE].replace(",", " ").split()][-256:]
        entry.flags_at = line.start, line.end
    elif comment.startswith("#|") and not entry.flags_at:
        entry.flags_at = line.start, line.start


def _note_line(entry: Entry, keyword: str, line: Line, *, is_first: bool) -> None:
    if not entry.line or (keyword == "msgid" and is_first):
        entry.line = line.number
    if keyword.startswith("msgstr"):
        entry.translation_at = entry.translation_at[0] or line.start, line.end


def _complete(entry: Entry, strings: dict[str, list[str]], name: str) -> Entry:
    entry.strings = {keyword: "".join(lines) for keyword, lines in strings.items()}
    is_plural = bool(entry.strings.get("msgid_plural"))
    if not entry.translation_at[1] or is_plural != bool(entry.plural_forms):
        cause = "needs a msgstr, or a msgid_plural with msgstr[0] and so on"
        raise unreadable(name, entry.line, cause)
    if max(map(len, entry.sources)) > sizes.WHOLE:
        raise unreadable(name, entry.line, f"a message has over {sizes.WHOLE} characters")
    return entry


def _unescaped(match: re.Match[str]) -> str:
    if not match["bytes"]:
        return "\a" if match[0] == r"\a" else _MEANINGS.get(match[0][1], match[0])
    values = re.findall(_BYTE, match[0])
    data = bytes(int(octal, 8) if octal else int(digits, 16) for octal, digits in values)
    return data.decode(errors="replace")
