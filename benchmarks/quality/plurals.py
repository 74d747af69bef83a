"""Whether a singular differs from its plural wherever a catalog's own translators' does."""

import argparse
import io
import subprocess
from pathlib import Path

import polib

from benchmarks.support.common import MODEL, share
from crossgaze import Translator


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.plurals", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="a program's folder")
    parser.add_argument("--to", required=True)
    arguments = parser.parse_args()
    template, differing = polib.POFile(wrapwidth=0), {}
    for path in sorted(arguments.input.glob(f"**/{arguments.to}/LC_MESSAGES/*.po")):
        for entry in polib.pofile(str(path)):
            key = entry.msgctxt, entry.msgid
            if entry.msgid_plural and entry.translated() and key not in differing:
                differing[key] = entry.msgstr_plural[0] != entry.msgstr_plural[1]
                entry.msgstr_plural = {0: "", 1: ""}
                template.append(entry)
    with Translator(MODEL) as translator:
        file = io.BytesIO(str(template).encode())
        done = translator.translate_file(file, name="a.pot", source="en", target=arguments.to)
    catalog = polib.pofile(done.content.decode())
    judged = [each for each in catalog if differing[each.msgctxt, each.msgid]]
    same = [each for each in judged if each.msgstr_plural[0] == each.msgstr_plural[1]]
    for entry in same:
        print(f"{entry.msgid!r}: {entry.msgstr_plural[0]!r}")
    print(f"The singular differs in {share(len(judged) - len(same), len(judged))}")
    for entry in catalog:
        entry.flags = [each for each in entry.flags if each != "fuzzy"]
    subprocess.run(
        ["msgfmt", "-c", "-o", "-", "-"],
        input=str(catalog).encode(),
        check=True,
        stdout=subprocess.DEVNULL,
    )
    print("msgfmt -c passes")


if __name__ == "__main__":
    main()
