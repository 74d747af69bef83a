"""Read from a URL, with the environment's proxies, a time-out and a bound on the size."""

import gzip
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, IncompleteRead
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import unquote, urlsplit
from urllib.request import Request, build_opener

from crossgaze.errors import ModelError
from crossgaze.version import __version__
from crossgaze_base.errors import one_line

_CHUNK = 1 << 18
_GZIP = b"\x1f\x8b"
_CUT = "the download was cut short"


class DownloadError(ModelError):
    """A download failed. The message has only the cause; the caller adds the URL."""


def without_secrets(url: str) -> str:
    """The URL without its login and query, which makes it safe for a log or a reply."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2], query="", fragment="").geturl()


def read_chunks(url: str, most_bytes: int, seconds: float) -> Iterator[bytes]:
    """Yield the content, unpacked if it is gzipped. `seconds` is the longest wait for data.

    A wrong length or gzip checksum raises an error only after the last chunk.
    """
    with _explained(), build_opener().open(_request(url), timeout=seconds) as response:
        is_gzipped = urlsplit(url).path.endswith(".gz") or response.peek(2)[:2] == _GZIP
        content: Any = gzip.GzipFile(fileobj=response) if is_gzipped else response
        while chunk := content.read(_CHUNK):
            if (most_bytes := most_bytes - len(chunk)) < 0:
                raise DownloadError("it is larger than it should be")
            yield chunk
        if getattr(response, "length", None):  # http.client raises nothing when a body is too short
            raise DownloadError(_CUT)


def _request(url: str) -> Request:
    parts = urlsplit(url)
    request = Request(parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl())
    request.add_header("User-Agent", f"crossgaze/{__version__}")
    if parts.username:
        login = unquote(f"{parts.username}:{parts.password or ''}")
        # A redirect may lead to another host, which must not get the password.
        request.add_unredirected_header(
            "Authorization", f"Basic {b64encode(login.encode()).decode()}"
        )
    return request


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except HTTPError as error:
        error.close()
        raise DownloadError(f"the server answered {error.code} {error.reason}") from error
    except (EOFError, IncompleteRead) as error:
        raise DownloadError(_CUT) from error
    except (gzip.BadGzipFile, zlib.error) as error:
        raise DownloadError(f"it is damaged ({one_line(error)})") from error
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        raise DownloadError(
            getattr(cause, "strerror", None) or " ".join(str(cause).split())
        ) from error
