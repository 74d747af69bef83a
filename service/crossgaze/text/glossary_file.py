"""Read a glossary from CSV or TSV."""

import csv
import io

from crossgaze.errors import InvalidRequestError

_HEADINGS = {("source", "target"), ("source term", "target term"), ("term", "translation")}


def parse_glossary(content: str, name: str) -> dict[str, str]:
    """The first two columns are the source term and its translation; others are ignored."""
    lines = [line for line in content.splitlines() if line.strip()]
    if lines and len(lines[0]) == 5 and lines[0].startswith("sep="):  # Excel's hint
        delimiter, content = lines[0][4], content.replace(lines[0], "", 1)
    else:
        delimiter = max("\t;,", key=lambda each: sum(each in line for line in lines))
    reader = csv.reader(
        io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True
    )
    glossary: dict[str, str] = {}
    try:
        for row in reader:
            source, target = (cell.strip() for cell in [*row, "", ""][:2])
            where = f"{name}, line {reader.line_num}"
            if not any(map(str.strip, row)) or (source.lower(), target.lower()) in _HEADINGS:
                continue
            if not source or not target or "\n" in source + target:
                raise InvalidRequestError(
                    f"{where}: needs a source term and a target term, "
                    "separated by a tab, a comma or a semicolon"
                )
            if glossary.setdefault(source, target) != target:
                raise InvalidRequestError(f"{where}: {source!r} has another translation further up")
    except csv.Error as error:
        raise InvalidRequestError(f"{name}, line {reader.line_num}: {error}") from error
    return glossary
