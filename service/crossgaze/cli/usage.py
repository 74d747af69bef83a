"""crossgaze usage"""

import re
from contextlib import closing
from typing import Annotated

from typer import BadParameter, Option

from crossgaze.cli.printing import write_output
from crossgaze.serialization import to_json
from crossgaze.store.location import setting_error


def usage(
    database: Annotated[
        str | None,
        Option(envvar="CROSSGAZE_DATABASE", help="The service's. Default: its SQLite file."),
    ] = None,
    month: Annotated[str | None, Option(metavar="YYYY-MM", help="Default: every month.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Print how many characters each tenant has had translated, by month."""
    from crossgaze.store.database import Database
    from crossgaze.store.usage import Usage

    if month and not re.fullmatch(r"\d{4}-(0[1-9]|1[0-2])", month):
        raise BadParameter("write it as in 2026-01", param_hint="--month")
    with closing(Database(database)) as opened:
        if not opened.may_hold_rows:
            raise setting_error("its file does not exist, so nothing has been counted there")
        rows = Usage(opened).by_name(month)
    if as_json:
        listed = [dict(zip(("month", "tenant", "characters"), each, strict=True)) for each in rows]
        write_output(to_json({"usage": listed}) + b"\n", None)
        return
    for own_month, name, characters in rows:
        print(f"{own_month}  {characters:>15,}  {name or '(no key)'}")
