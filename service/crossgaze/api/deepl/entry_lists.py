"""A glossary's entries as DeepL sends them: TSV or CSV, with no heading."""

import io
import re
from collections.abc import Iterator
from typing import Literal

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.errors import InvalidRequestError
from crossgaze.store.records import Pair, Terms
from crossgaze.translator import check_fields
from crossgaze_base.csv_rows import Row, RowError, csv_rows
from crossgaze_base.languages import base_language, standard_code
from crossgaze_base.textfile import lines_of

EntriesFormat = Literal["tsv", "csv"]

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\ufffc]")


def read_entries(entries: str, entries_format: EntriesFormat, pair: Pair) -> Terms:
    """A row may name its two languages after its terms, and is skipped if they are others."""
    terms: Terms = {}
    for line, row in _rows(entries.removeprefix("\ufeff"), entries_format):
        checkpoint()
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        languages = [standard_code(cell[:40]) for cell in cells[2:]]
        if cells and not (all(cells) and all(languages) and len(cells) in (2, 4)):
            between = "a tab" if entries_format == "tsv" else "a comma"
            raise _refusal(line, f"needs a source term, {between} and a target term")
        if not cells or tuple(base_language(each or "") for each in languages) not in ((), pair):
            continue
        if _CONTROL.search(cells[0] + cells[1]):
            raise _refusal(line, "a term holds a line break or a control character")
        if terms.setdefault(cells[0], cells[1]) != cells[1]:
            raise _refusal(line, f"{cells[0][:200]!r} has another translation further up")
    if not terms:
        raise InvalidRequestError(f"holds no term from {pair[0]} to {pair[1]}", field="entries")
    check_fields({"target": pair[1], "glossary": terms})
    return terms


def as_tsv(terms: Terms) -> str:
    return "\n".join(f"{term}\t{translation}" for term, translation in terms.items())


def _rows(entries: str, entries_format: EntriesFormat) -> Iterator[Row]:
    if entries_format == "tsv":  # which has no quoting
        yield from ((line.number, line.text.split("\t")) for line in lines_of(entries))
        return
    try:
        yield from csv_rows(io.StringIO(entries, newline=""), ",")
    except RowError as error:
        raise InvalidRequestError(str(error), field="entries") from None


def _refusal(line: int, cause: str) -> InvalidRequestError:
    return InvalidRequestError(f"line {line}: {cause}", field="entries")
