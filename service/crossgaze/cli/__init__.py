"""The `crossgaze` command. Results go to standard output, all else to standard error."""

import os
import sys

from crossgaze.cli.interrupts import INTERRUPTED, exiting_on_interrupt
from crossgaze.errors import CrossgazeError


def main() -> None:
    # After aligning a long sentence, NumPy's idle threads would spin on the workers' cores.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2 to that power, in clock ticks
    with exiting_on_interrupt():
        from crossgaze.cli.commands import app
        from crossgaze.cli.printing import flush_output
        from crossgaze.util.logs import configure_logs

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
