"""A stand-in for the Hugging Face hub, on loopback, that can be made to fail."""

import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

_INFO = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree)/([^/]+))?")
_FILE = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")
_WEIGHTS = "model.safetensors"


class Hub(ThreadingHTTPServer):
    """`files_of(name, revision)` gives a model's files by name, or None if there is no such."""

    daemon_threads = True

    def __init__(self, files_of):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.files_of, self.revisions = files_of, {}
        self.faults = {}  # by a model's name: "gated", "broken", "busy", "cut" or "stalled"
        self.asked, self.downloads = set(), []
        self.stalling, self.resumed = threading.Event(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def handle_error(self, request, client_address):
        pass  # a client that was killed


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, hub = unquote(urlsplit(self.path).path), self.server
        info, file = _INFO.fullmatch(path), _FILE.fullmatch(path)
        if not (info or file):
            return self._send(404, b"{}")
        name, revision = (info[1], info[3] or "main") if info else (file[1], file[2])
        revision = hub.revisions.get(revision, revision)
        commit = hashlib.sha1(f"{name}@{revision}".encode()).hexdigest()
        hub.revisions[commit], fault = revision, hub.faults.get(name)
        hub.asked.add(name)
        if fault == "broken":
            return self._send(400, b"{}")
        if fault == "busy":
            return self._send(429, b"{}")
        if (files := hub.files_of(name, revision)) is None:
            return self._send(404, b"{}", {"X-Error-Code": "RepoNotFound"})
        if info and info[2] == "tree":
            listed = [
                {"type": "file", "path": n, "size": len(c), "oid": _tag(c)}
                for n, c in files.items()
            ]
            return self._send(200, json.dumps(listed).encode())
        if info:
            about = {"id": name, "sha": commit, "siblings": [{"rfilename": each} for each in files]}
            return self._send(200, json.dumps(about).encode())
        if fault == "gated":
            return self._send(401, b"{}", {"X-Error-Code": "GatedRepo"})
        content, is_weights = files[file[3]], self.command == "GET" and file[3] == _WEIGHTS
        headers = {"X-Repo-Commit": commit, "ETag": f'"{_tag(content)}"'}
        if is_weights and fault == "stalled":
            hub.stalling.set()
            hub.resumed.wait()
        hub.downloads += [name] * is_weights
        return self._send(200, content, headers, is_cut=is_weights and fault == "cut")

    do_HEAD = do_GET

    def _send(self, status, content, headers=None, is_cut=False):
        self.send_response(status)
        for name, value in {
            "Content-Length": len(content) // (1 + is_cut),
            **(headers or {}),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content[: len(content) // (1 + is_cut)])

    def log_message(self, *_):
        pass


def _tag(content):
    return hashlib.sha1(content).hexdigest()


@contextmanager
def running_hub(files_of):
    with Hub(files_of) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield hub
        finally:
            hub.resumed.set()
            hub.shutdown()
