"""gettext catalogs and templates. Only the header and the untranslated entries change."""

from collections.abc import Iterator

from crossgaze.catalog.routing import language_field
from crossgaze.errors import InvalidRequestError
from crossgaze.files.contents import LineWarning, refuse_options, split_lines
from crossgaze.files.po.arguments import Message
from crossgaze.files.po.entries import Entry, read_entries, string_lines
from crossgaze.files.po.header import (
    Plurals,
    header_field,
    locale_name,
    parse_plurals,
    updated_header,
    usual_plurals,
)
from crossgaze.requests import TranslateRequest
from crossgaze.results import Translation
from crossgaze_export.languages import fit, standard_code
from crossgaze_models.textfile import UnreadableFileError

_Change = tuple[range, list[str]]
_LEFT_EMPTY = "the translation is empty or lacks a format argument, so the entry is left empty"
_MISPLACED = "unnamed arguments cannot be reordered, so they keep the source's order; check them"


class Messages:
    def __init__(self, text: str, name: str, request: TranslateRequest) -> None:
        refuse_options(request, ["raw", "prefix"], "does not apply to a message catalog")
        if request.format != "text":
            refuse_options(request, ["newlines"], "is for plain text")
        self._lines, ends = split_lines(text)
        self._ends = [end and ("\r\n" if end.endswith("\r\n") else "\n") for end in ends]  # no CR
        entries = read_entries(self._lines, name)
        self._header = next((each for each in entries if each.is_header), None)
        self._fields = self._header.message.msgstr if self._header else ""
        entries = [each for each in entries if not each.is_header]
        done = [each for each in entries if each.is_translated]
        self._locale, self._plurals = _language(self._fields, done, name, request.target)
        self._open = [(each, _messages(each)) for each in entries if not each.is_translated]
        self._texts = list(dict.fromkeys(each.masked for _, own in self._open for each in own))
        self.request = request.model_copy(update={"text": self._texts})

    def write(self, results: list[Translation]) -> tuple[str, list[LineWarning]]:
        found = dict(zip(self._texts, results, strict=True))
        changes, warnings = [self._header_change()], []
        for entry, messages in self._open:
            notes: list[tuple[str, str]] = []
            strings = []
            for message in messages:
                result = found[message.masked]
                notes += [(each.code, each.message) for each in result.warnings]
                if (string := message.restored(result.text)) is None:
                    notes.append(("untranslated", _LEFT_EMPTY))
                    strings = [""] * len(messages)
                    break
                if message.misplaces(result.text):
                    notes.append(("argument_order", _MISPLACED))
                strings.append(string)
            changes += self._entry_changes(entry, messages, strings)
            warnings += [LineWarning(entry.line, *note) for note in dict.fromkeys(notes)]
        return self._changed(changes), warnings

    def _header_change(self) -> _Change:
        lines = string_lines("msgstr", updated_header(self._fields, self._locale, self._plurals))
        return (
            (self._header.strings_at, lines)
            if self._header
            else (range(0), ['msgid ""', *lines, ""])
        )

    def _entry_changes(
        self, entry: Entry, messages: list[Message], strings: list[str]
    ) -> Iterator[_Change]:
        if any(strings) and "fuzzy" not in entry.flags:
            others = [self._lines[at].strip()[2:].strip() for at in entry.flags_at]
            yield entry.flags_at, [", ".join(["#, fuzzy", *filter(None, others)])]
        if len(strings) == 1:
            yield entry.strings_at, string_lines("msgstr", strings[0])
            return
        plurals, forms = self._plurals, [strings[1]] * self._plurals.count
        # "One file" will not do for a form that also serves 0 or 21.
        if plurals.count > 1 and messages[0].can_replace(messages[1], may_omit=plurals.one_alone):
            forms[plurals.form_of_one] = strings[0]
        lines = [string_lines(f"msgstr[{at}]", form) for at, form in enumerate(forms)]
        yield entry.strings_at, [line for own in lines for line in own]

    def _changed(self, changes: list[_Change]) -> str:
        old = list(map(str.__add__, self._lines, self._ends))
        new, done, end = [], 0, self._ends[0] or "\n"
        for place, lines in sorted(changes, key=lambda change: change[0].start):
            new += [*old[done : place.start], *(line + end for line in lines)]
            done = place.stop
        return "".join(new + old[done:])


def _messages(entry: Entry) -> list[Message]:
    texts = [entry.message.msgid, *filter(None, [entry.message.msgid_plural])]
    return [Message(text, entry.flags) for text in texts]


def _language(header: str, translated: list[Entry], name: str, target: str) -> tuple[str, Plurals]:
    """The locale and the plural forms: the file's own, if it is in the target language already."""
    target, stated = language_field("target", target), header_field(header, "Language")
    own = standard_code(stated.partition("@")[0].partition(".")[0]) if stated else None
    is_target = bool(own and fit(target, own))
    if own and translated and not is_target:
        raise InvalidRequestError(
            f"{name}, line {translated[0].line}: is translated into {own}, not {target}; "
            "start from the template, or correct the Language header"
        )
    kept = parse_plurals(header_field(header, "Plural-Forms")) if is_target or translated else None
    plurals = kept or usual_plurals(target)
    for entry in translated:
        if (count := len(entry.message.msgstr_plural)) not in (0, plurals.count):
            raise UnreadableFileError(
                f"{name}, line {entry.line}: has {count} plural forms where {plurals.count} are "
                "needed; correct the entry or the Plural-Forms header"
            )
    return stated if is_target and (translated or "-" not in target) else locale_name(
        target
    ), plurals
