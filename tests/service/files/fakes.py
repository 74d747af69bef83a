"""Translate files with a function of strings in the place of a model."""

import re
from pathlib import Path

from crossgaze.files.job import FileJob
from crossgaze.results import Translation

SAMPLES = Path(__file__).parent / "samples"


def shout(text):
    """Upper case, but for tags, entities and format arguments."""
    kept = r"<[^<>]*>|&\w+;|%\d+\$[sd]"
    return re.sub(rf"({kept})|\w", lambda match: match[1] or match[0].upper(), text)


def backwards(text):
    return " ".join(reversed(text.split()))


class Fake:
    def __init__(self, change=shout, sources=("en",)):
        self.change, self.sources, self.requests = change, sources, []

    def __call__(self, request, listener):
        self.requests.append(request)
        return [
            Translation(self.change(each), "en", "de", "fake", [], []) for each in request.texts
        ]

    def file(self, content, name, **fields):
        content = content.encode() if isinstance(content, str) else content
        job = FileJob(content, name, {"source": "en", "target": "de", **fields})
        return job.run(self, self.sources)

    def text(self, content, name, **fields):
        return self.file(content, name, **fields).content.decode()
