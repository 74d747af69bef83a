"""Merge a gettext template into a language's catalog, for `sync`. Both are held whole."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from crossgaze.formats import charsets
from crossgaze.formats.filter import SourceFile, in_utf8
from crossgaze.formats.po import parser
from crossgaze.formats.po.header import header_lines, language_and_plurals
from crossgaze.formats.po.strings import source_strings
from crossgaze.formats.resources.resource import (
    Changes,
    Entry,
    ExistingTranslation,
    Key,
    Resource,
    TextFile,
    Texts,
)
from crossgaze.text.spans import Edit, with_edits
from crossgaze_base.textfile import Decoded, UnreadableFileError

_THROUGH_OBSOLETE = re.compile(r"(?s:.*)^#~.*+\n?", re.MULTILINE)
# Any other run of comments matches too, so that it is passed over at once.
_OBSOLETE = re.compile(
    r"""(?:^\#(?!~[^|]).*+\n)*+
      (?P<entry>(?:^\#~(?!\s*+msgstr).*+\n)++ (?:^\#~\s*+(?:msgstr|").*+\n?)++)
    | (?:^\#(?!~[^|]).*+\n)++""",
    re.MULTILINE | re.VERBOSE,
)
_OBSOLETE_MARK = re.compile(r"^#~(?!\|)", re.MULTILINE)


class _Block(NamedTuple):
    """An entry with its text, cut into the parts that a merge keeps or replaces."""

    entry: parser.Entry
    obsolete: str  # the obsolete entries (#~) that stand before it
    opening: str  # its comments and sources, with the blank lines before them
    translation: str

    @property
    def key(self) -> Key:
        return self.entry.key


class PoResource(Resource):
    declaration = charsets.PO
    is_bilingual = has_fixed_forms = True

    def _decoded(self, file: SourceFile) -> Decoded:
        decoded = super()._decoded(file)
        return decoded._replace(text=parser.with_gettext_line_ends(decoded.text))

    def encoded(self, base: TextFile, texts: Iterable[str]) -> bytes:
        return in_utf8(texts, marked=False, declaration=charsets.PO)

    def _read(self) -> None:
        self._wanted = {each.key: each for each in _blocks(self.source)}
        self._blocks = list(_blocks(self.existing)) if self.existing else []
        header = next((each for each in self._blocks if each.entry.is_header), None)
        filled = [
            each.entry for each in self._blocks if each is not header and each.entry.translation
        ]
        self._header = header or self._wanted.get(("",))
        self._fields = self._header.entry.strings.get("msgstr", "") if self._header else ""
        # An entry with the wrong number of forms is reported alone, and holds up no other.
        counts = {0: filled[0].line} if filled else {}
        name = (self.existing or self.source).name
        self._locale, self._plurals = language_and_plurals(
            self._fields, counts, name, self.file.target
        )
        self._wanted.pop(("",), None)
        for own in (each for each in self._blocks if each is not header):
            held = _existing(own, self._wanted.get(own.key))
            if own.entry.translation or held.comments:
                self.held[own.key] = held
        found = _OBSOLETE.finditer(self.existing.text if self.existing else "")
        self._obsolete = {block.key: block for each in found if (block := _parsed_obsolete(each))}
        for key, block in self._wanted.items():
            strings = tuple(source_strings(block.entry, self._plurals))
            old = self._obsolete[key].entry if key in self._obsolete else None
            given = _texts(old) if old and old.translation and "fuzzy" not in old.flags else ()
            given = given if len(given) == len(strings) else ()
            sources = tuple(block.entry.sources)
            forms = sources if len(sources) > 1 else ()
            self.entries[key] = Entry(
                block.entry.line, sources, strings, given or None, forms=forms
            )
            if old and old.translation:
                self.discarded[key] = _existing(self._obsolete[key], None)

    def _written(self, changes: Changes) -> str:
        values = changes.values
        base, there = self.existing or self.source, {each.key for each in self._blocks}
        added: dict[Key, list[str]] = defaultdict(list)  # by the key that they follow
        last: Key = ("",)
        for key in self._wanted:
            if key in there:
                last = key
            elif key in values:
                added[last].append(self._entry(key, values[key], self._obsolete.get(key), changes))
        parts = added[("",)]
        for block in (each for each in self._blocks if each is not self._header):
            key, wanted = block.key, self._wanted.get(block.key)
            parts.append(block.obsolete)
            if wanted and (key in values or wanted.entry.sources != block.entry.sources):
                texts = values.get(key) or _texts(block.entry)
                parts.append(self._entry(key, texts, block, changes))
            elif wanted or (key in self.held and key not in changes.gone):
                parts.append(block.opening + block.translation)
            parts += added.get(key, ())
        end = self._blocks[-1].entry.translation_at[1] if self._blocks else len(base.text)
        header = self._header if self._header in self._blocks else None
        old_header = header.obsolete + header.opening + header.translation if header else ""
        if self.existing and old_header + "".join(parts) == base.text[:end]:
            return base.text
        parts = [self._new_header(), *parts, base.text[end:]]
        text = "".join(part if part.endswith("\n") else part and part + "\n" for part in parts)
        return re.sub(r"\r?\n", base.line_end, _OBSOLETE.sub(self._unless_in_use, text))

    def _annotated(self, text: str, changes: Changes) -> str:
        base, remarks = self.existing or self.source, changes.remarks
        edits = [
            Edit(*span, "".join(line + base.line_end for line in lines))
            for entry in parser.read_entries(text, base.name)
            if entry.key in remarks
            for span, lines in parser.comment_changes(entry, remarks[entry.key])
        ]
        return with_edits(text, edits)

    def _unless_in_use(self, obsolete: re.Match[str]) -> str:
        """Drop an obsolete entry whose message is back, since gettext refuses a duplicate."""
        block = _parsed_obsolete(obsolete)
        return "" if block and block.key in self._wanted else obsolete[0]

    def _new_header(self) -> str:
        opening = self._header.obsolete + self._header.opening if self._header else 'msgid ""\n'
        return opening + "\n".join(header_lines(self._fields, self._locale, self._plurals))

    def _entry(self, key: Key, texts: Texts, old: _Block | None, changes: Changes) -> str:
        """The text of a new or changed entry, with the template's and the translator's comments."""
        wanted, count = self._wanted[key], len(self.entries[key].source_strings)
        own = [each.strip() for each in wanted.opening.split("\n") if each.strip()]
        theirs = [each.strip() for each in (old or wanted).opening.split("\n")]
        theirs += [each for each in changes.comments.get(key, ()) if each not in theirs]
        flags = [each for each in wanted.entry.flags if each != "fuzzy"]
        flags = flags if key in changes.approved else ["fuzzy", *flags]
        lines = [
            *filter(parser.TRANSLATORS_COMMENT.match, theirs),
            *(each for each in own if each.startswith(("#.", "#:"))),
            *([f"#, {', '.join(flags)}"] if flags else []),
            *(each for each in own if not each.startswith("#")),
        ]
        is_plural = len(wanted.entry.sources) > 1
        lines += parser.translation_lines((texts + texts[-1:] * count)[:count], is_plural=is_plural)
        return "\n".join(["", *lines])


def _texts(entry: parser.Entry) -> Texts:
    return tuple(entry.plural_forms or [entry.strings["msgstr"]])


def _existing(block: _Block, wanted: _Block | None) -> ExistingTranslation:
    entry, is_fuzzy = block.entry, "fuzzy" in block.entry.flags
    lines = filter(parser.TRANSLATORS_COMMENT.match, map(str.strip, block.opening.split("\n")))
    source = tuple(entry.sources) if wanted and wanted.entry.sources != entry.sources else ()
    return ExistingTranslation(
        _texts(entry),
        is_approved=not is_fuzzy and bool(entry.translation),
        needs_review=is_fuzzy,
        is_guess=is_fuzzy and not entry.our_comments,
        comments=tuple(each for each in lines if not each.startswith(parser.OUR_COMMENT)),
        source=source,
    )


def _blocks(file: TextFile) -> Iterator[_Block]:
    done = 0
    for entry in parser.read_entries(file.text, file.name):
        start, end = entry.translation_at
        before = file.text[done:start]
        obsolete = _THROUGH_OBSOLETE.match(before)
        cut = obsolete.end() if obsolete else 0
        yield _Block(entry, before[:cut], before[cut:], file.text[start:end])
        done = end


def _parsed_obsolete(obsolete: re.Match[str]) -> _Block | None:
    uncommented = _OBSOLETE_MARK.sub("", obsolete[0]) if obsolete["entry"] else ""
    with suppress(UnreadableFileError):  # then it is a mere comment
        for entry in parser.read_entries(uncommented, ""):
            return _Block(entry, "", uncommented[: entry.translation_at[0]], "")
    return None
