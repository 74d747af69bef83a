"""The `crossgaze` command. Results go to standard output, all else to standard error."""

import sys

from crossgaze.cli.interrupts import INTERRUPTED, exiting_on_interrupt
from crossgaze.errors import CrossgazeError


def main() -> None:
    with exiting_on_interrupt():
        from crossgaze.cli.commands import app
        from crossgaze.cli.printing import flush_output
        from crossgaze.logs import configure_logs

    try:
        configure_logs()
        try:
            app(prog_name="crossgaze")
        finally:
            flush_output()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # the reader has seen enough
        sys.exit(1)
    except (CrossgazeError, OSError) as error:
        sys.exit(f"error: {error}")
