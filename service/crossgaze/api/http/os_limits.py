"""The operating system's limits on connections: open files, and replies that stall."""

import socket
import sys
from contextlib import suppress

from crossgaze.api.settings import Settings

# The event loop accepts so many connections at a time, and several such lots before it closes any.
ACCEPTED_AT_ONCE = 16
# File descriptors that are kept for surplus connections, uploads, the database and the models.
_OTHER_FILES = 256
# A multiple of --upload-seconds. Large socket buffers hide a slow reader's progress for minutes.
_READING_PATIENCE = 10


def connections_that_fit(wanted: int) -> int:
    """Raise the limit on open files as far as allowed, and return how many connections fit."""
    if sys.platform == "win32":
        return wanted
    import resource

    needed, (soft, hard) = wanted + _OTHER_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted
    raised = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with suppress(ValueError, OSError):  # macOS has a lower limit than it states
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(soft - _OTHER_FILES, soft // 8)


def limit_stalled_replies(listener: socket.socket, settings: Settings) -> None:
    """Have Linux close a connection whose client has stopped reading its reply."""
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        milliseconds = int(1000 * _READING_PATIENCE * settings.upload_seconds)
        listener.setsockopt(socket.IPPROTO_TCP, option, min(milliseconds, 2**31 - 1))
