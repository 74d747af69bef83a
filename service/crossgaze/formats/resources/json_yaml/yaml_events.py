"""PyYAML's events for a file, with bounds on what its scanner may hold."""

from typing import Any

import yaml

from crossgaze.concurrency.cancellation import checkpoint
from crossgaze.formats.resources.limits import ENTRY_TOO_LONG, LONGEST_ENTRY
from crossgaze.formats.resources.resource import TextFile

# Each use of a %TAG copies it.
_MOST_DIRECTIVE_CHARACTERS = 10_000


class Events(yaml.SafeLoader):
    """A loader that is its own input stream, since PyYAML would copy a string whole."""

    def __init__(self, file: TextFile) -> None:
        self._file, self._given = file, 0
        self._token_start: int | None = None
        self._directive_characters = 0
        super().__init__(self)

    def read(self, size: int = -1) -> str:
        checkpoint()
        start = self._token_start
        if start is not None and self._given - start > LONGEST_ENTRY + 2 * size:
            raise self._file.fault(start, ENTRY_TOO_LONG)
        self._given += size
        return self._file.text[self._given - size : self._given]

    def dispose(self) -> None:
        """Break the loader's reference to itself, which would keep the file's text in memory."""
        super().dispose()
        self.stream = None

    def scan_to_next_token(self) -> None:
        """Space and comments are not held, so they may be of any length."""
        self._token_start = None
        super().scan_to_next_token()
        self._token_start = self.index

    def scan_directive(self) -> Any:
        start, token = self.index, super().scan_directive()
        self._directive_characters += (self.index - start) * (token.name == "TAG")
        if self._directive_characters > _MOST_DIRECTIVE_CHARACTERS:
            cause = f"its %TAG directives have over {_MOST_DIRECTIVE_CHARACTERS} characters"
            raise self._file.fault(start, cause)
        return token
