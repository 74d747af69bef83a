"""The `crossgaze` command. Results go to standard output, all else to standard error."""

import os
import signal
import sys

from crossgaze.errors import CrossgazeError

_INTERRUPTED = 130


def main() -> None:
    # Inside a slow import, Ctrl-C would surface as whatever error that library turns it into.
    on_interrupt = signal.getsignal(signal.SIGINT)
    if on_interrupt is signal.default_int_handler:
        signal.signal(signal.SIGINT, lambda *_: os._exit(_INTERRUPTED))
    from crossgaze.cli.commands import app
    from crossgaze.cli.printing import flush_output
    from crossgaze.logs import configure_logs

    configure_logs()
    try:
        signal.signal(signal.SIGINT, on_interrupt)
        try:
            app(prog_name="crossgaze")
        finally:
            flush_output()
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:  # the reader has seen enough
        sys.exit(1)
    except (CrossgazeError, OSError) as error:
        sys.exit(f"error: {error}")
