"""Progress on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crossgaze.util.logs import logs_are_json


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share of the work done."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), redirect_stdout=False, disable=logs_are_json()
    ) as progress:
        task = progress.add_task(escape(description), total=1)
        yield lambda share: progress.update(task, completed=share)
