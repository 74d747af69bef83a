"""The log, on standard error, as plain lines or as JSON."""

import json
import logging
from datetime import UTC, datetime
from typing import Literal

LogFormat = Literal["text", "json"]


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = getattr(record, "fields", None)
        return (f"[{fields['request_id']}] " if fields else "") + super().format(record)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": super().format(record),
        }
        return json.dumps(entry | (getattr(record, "fields", None) or {}))


def configure_logs(log_format: LogFormat = "text") -> None:
    logging.basicConfig()
    logging.captureWarnings(True)
    logging.getLogger("crossgaze").setLevel(logging.INFO)
    logging.getLogger().handlers[0].setFormatter(_Json() if log_format == "json" else _Text())


def logs_are_json() -> bool:
    return any(isinstance(each.formatter, _Json) for each in logging.getLogger().handlers)
