"""A stand-in for Mozilla's registry of Firefox's models, on loopback, that can be made to fail."""

import gzip
import hashlib
import json
import threading
from contextlib import contextmanager
from functools import lru_cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

LIST = "db/models.json"
_ROLES = {
    "model": "model",
    "lex": "lexicalShortlist",
    "vocab": "vocab",
    "srcvocab": "srcVocab",
    "trgvocab": "trgVocab",
}


class Registry(ThreadingHTTPServer):
    """`listing` is its models.json, and `files` is all else that it serves, by path."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.base = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.base}/{LIST}"
        self.listing = {"generated": "2026-01-01T00:00:00Z", "baseUrl": self.base, "models": {}}
        self.files = {}
        # By a part of a path: "down", "dropped", "cut", "short", "flipped", "page" or "stalled".
        self.faults = {}
        self.asked, self.logins = [], set()
        self.stalling, self.resumed = threading.Event(), threading.Event()

    def publish(self, pair, folder, architecture="tiny", status="Release", mark=b""):
        """Gives the entry, which replaces that of its architecture. A `mark` changes its hash."""
        files = {}
        for path in folder.iterdir():
            role, content = _ROLES[path.name.partition(".")[0]], path.read_bytes()
            files[role] = {"path": f"models/{pair}/{architecture}/exported/{path.name}.gz"}
            if role == "model":
                content += mark
                digest = hashlib.sha256(content).hexdigest()
                files[role] |= {"uncompressedSize": len(content), "uncompressedHash": digest}
            self.files[files[role]["path"]] = packed(content)
        files.setdefault("lexicalShortlist", {"path": f"models/{pair}/lex.s2t.bin.gz"})
        source, target = pair.split("-")
        entry = {"architecture": architecture, "releaseStatus": status, "files": files}
        entry |= {"sourceLanguage": source, "targetLanguage": target}
        listed = self.listing["models"].get(pair, [])
        others = [each for each in listed if each["architecture"] != architecture]
        self.listing["models"][pair] = [*others, entry]
        return entry

    def entry(self, pair):
        return self.listing["models"][pair][0]

    def handle_error(self, request, client_address):
        pass  # a client that was killed, or has seen enough


def hash_of(entry):
    return entry["files"]["model"]["uncompressedHash"]


@lru_cache(maxsize=16)
def packed(content):
    return gzip.compress(content, 1, mtime=0)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, registry = unquote(urlsplit(self.path).path).lstrip("/"), self.server
        registry.asked.append(path)
        registry.logins.add(self.headers["Authorization"])
        fault = next((each for part, each in registry.faults.items() if part in path), None)
        content = registry.files.get(path)
        if content is None and path == LIST:
            content = json.dumps(registry.listing).encode()
        if fault == "stalled":
            registry.stalling.set()
            registry.resumed.wait()
        if fault == "dropped":
            return
        if fault == "down" or content is None:
            self.send_error(503 if fault else 404)
            return
        half = content[: len(content) // 2]
        if fault == "short":  # the server believes that to be all
            content = half
        elif fault == "flipped":  # a bit of gzip's checksum
            content = content[:-8] + bytes([content[-8] ^ 1]) + content[-7:]
        elif fault == "page":
            content = b"<html>Sign in to this network</html>"
        self.send_response(200)
        self.send_header("Content-Length", len(content))
        self.end_headers()
        self.wfile.write(half if fault == "cut" else content)

    def log_message(self, *_):
        pass


@contextmanager
def running_registry():
    with Registry() as registry:
        threading.Thread(target=registry.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield registry
        finally:
            registry.resumed.set()
            registry.shutdown()
