"""Drive deepl-node and Weblate against a real service. `make check-clients` runs this."""

import argparse
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from xml.etree import ElementTree

from benchmarks.quality.word_formatting import MAIN, formatted, word_file
from tests.support.server import serving

HERE = Path(__file__).parent
# A key each, so that neither client sees the other's glossaries.
NODE_KEY, WEBLATE_KEY = "key-for-node", "key-for-weblate"
PARAGRAPHS = ['The <g id="1">house</g> is red.', "The car is blue."]


def run_client(command, folder, **variables):
    """Whether it passed. It inherits no proxy, key or Django setting."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    return subprocess.run(command, cwd=folder, env=environment, timeout=600).returncode == 0


def check_word_file(path):
    with zipfile.ZipFile(path) as archive:
        paragraphs = ElementTree.fromstring(archive.read(MAIN)).findall(".//{*}p")
    texts = ["".join(each.itertext()) for each in paragraphs]
    assert texts == ["Das Haus ist rot.", "Das Fahrzeug ist blau."], texts
    assert formatted(paragraphs[0], "1") == ["Haus"], formatted(paragraphs[0], "1")
    print("ok: the Word document is in German, with its bold word and its glossary term")


def check_node(url, packages, folder):
    source, result = folder / "english.docx", folder / "german.docx"
    source.write_bytes(word_file(PARAGRAPHS).getvalue())
    command = ["node", "--test-reporter=spec", HERE / "deepl_node.cjs", url, NODE_KEY]
    passed = run_client([*command, source, result], folder, NODE_PATH=str(packages))
    if passed or result.exists():
        check_word_file(result)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--node-modules", type=Path, required=True)
    parser.add_argument("--weblate-python", type=Path, required=True)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        flags = ["--model", "google-t5/t5-small", "--database", f"sqlite:///{folder}/store.db"]
        flags += ["--api-key", NODE_KEY, "--api-key", WEBLATE_KEY, "--offline"]
        with serving(*flags) as server:
            url = str(server.client.base_url).rstrip("/")
            weblate = [arguments.weblate_python.absolute(), HERE / "weblate_engines.py"]
            passed = [
                check_node(url, arguments.node_modules.absolute(), folder),
                run_client([*weblate, url, WEBLATE_KEY], folder),
            ]
            if not all(passed):
                sys.exit(f"The service's log:\n{server.log}\nA client failed; see above the log.")
    print("deepl-node and Weblate work unchanged.")


if __name__ == "__main__":
    main()
