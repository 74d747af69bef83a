"""The log, on standard error, as plain lines or as JSON."""

import json
import logging
import threading
from datetime import UTC, datetime
from typing import Literal

LogFormat = Literal["text", "json"]

_QUIET_SECONDS = 60
_MOST_REMEMBERED = 1000


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", None) or {}
        prefix = f"[{fields['request_id']}] " if "request_id" in fields else ""
        return prefix + super().format(record)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": super().format(record),
        }
        return json.dumps(entry | (getattr(record, "fields", None) or {}))


class _Repeats(logging.Filter):
    """Lets a warning or an error through once a minute, and then says how often it was left out."""

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._seen: dict[str, tuple[float, int]] = {}  # when last written, and times dropped since

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING or getattr(record, "repeats", False):
            return True
        message = record.getMessage()
        # asyncio adds lines about the socket or the task, which differ each time.
        kind = message.partition("\n")[0] if record.name == "asyncio" else message
        with self._lock:
            written, left_out = self._seen.get(kind, (0, 0))
            if 0 <= record.created - written < _QUIET_SECONDS:
                self._seen[kind] = written, left_out + 1
                return False
            if len(self._seen) >= _MOST_REMEMBERED:
                self._seen.clear()
            self._seen[kind] = record.created, 0
        if left_out:
            record.msg = "%s (and %d more times since its last line)"
            record.args = message, left_out
        return True


def log_repeats_once() -> None:
    """Drop repeated errors, which a service can otherwise log thousands of times a second.

    A record with the attribute `repeats` is always written.
    """
    logging.getLogger().handlers[0].addFilter(_Repeats())


def configure_logs(log_format: LogFormat = "text") -> None:
    logging.basicConfig()
    logging.captureWarnings(True)
    logging.getLogger("crossgaze").setLevel(logging.INFO)
    logging.getLogger().handlers[0].setFormatter(_Json() if log_format == "json" else _Text())


def logs_are_json() -> bool:
    return any(isinstance(each.formatter, _Json) for each in logging.getLogger().handlers)
