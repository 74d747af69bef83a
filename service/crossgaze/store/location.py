"""Where the database is by default. This module does not import SQLAlchemy."""

import os
from pathlib import Path

from platformdirs import user_data_path

from crossgaze.errors import CrossgazeError, setting_names


def default_file() -> Path:
    return user_data_path("crossgaze", appauthor=False) / "crossgaze.sqlite"


def is_there(file: Path) -> bool:
    """Unlike `Path.is_file`, this does not raise if the home folder may not be read."""
    return os.path.isfile(file)  # noqa: PTH113


def setting_error(cause: str) -> CrossgazeError:
    """An error about --database. It never quotes the URL, which may hold a password."""
    return CrossgazeError(f"{setting_names('database')}: {cause}")
