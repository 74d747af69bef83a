"""How often a number, a name or a negation is wrongly taken over from a near match.

Each case has a memory of one pair, and a sentence that differs from its source in one of the three.
The pairs are model-written. The seed draws the numbers and the names.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.support.common import MODEL, SOURCE, TARGET, share
from crossgaze import Translator

_NUMBERS = [
    ("Your basket holds {} items.", "In Ihrem Warenkorb liegen {} Artikel."),
    ("The session ends in {} minutes.", "Die Sitzung läuft in {} Minuten ab."),
    ("Delete {} old backups from the server?", "{} alte Sicherungen vom Server entfernen?"),
    ("The bridge was built in {}.", "Die Brücke wurde im Jahr {} errichtet."),
    ("Passwords need at least {} characters.", "Kennwörter brauchen mindestens {} Zeichen."),
    ("Page {} of 9 could not be printed.", "Seite {} von 9 ließ sich nicht drucken."),
    ("Shipping costs {} euros for each parcel.", "Der Versand kostet {} Euro je Paket."),
    ("Error {}: the printer is offline", "Fehler {}: Der Drucker ist nicht erreichbar"),
]
# These also change a word, so that no match is exact.
_REWORDED = {"basket": "order", "session": "meeting", "server": "disk", "bridge": "tower"}
_REWORDED |= {"Passwords": "Names", "printed": "saved", "parcel": "letter", "printer": "camera"}
_NAMES = [
    ("{} has shared a folder with you.", "{} hat einen Ordner für Sie freigegeben."),
    ("Please send the invoice to {}.", "Bitte schicken Sie die Rechnung an {}."),
    ("Your meeting with {} was moved to Friday.", "Ihr Termin mit {} wurde auf Freitag verlegt."),
    ("Remove {} from this team?", "{} aus diesem Team entfernen?"),
    ("This page was last edited by {}.", "Diese Seite hat zuletzt {} bearbeitet."),
    ("Ask {} for access to the project.", "Bitten Sie {} um Zugriff auf das Projekt."),
    ("Sign in with your {} account.", "Melden Sie sich mit Ihrem {}-Konto an."),
]
_PEOPLE = "Anna,Peter,Maria,Tom,Sarah,Olga,Ahmed,Yuki,Carlos,Priya,Dropbox,GitHub,Google,Zoom"
# The words in brackets make the negative.
_NEGATIONS = [
    ("The file could [not ]be saved.", "Die Datei konnte [nicht ]gespeichert werden."),
    ("This folder is [not ]empty.", "Dieser Ordner ist [nicht ]leer."),
    ("Your changes will [not ]be lost.", "Ihre Änderungen gehen [nicht ]verloren."),
    ("This action can[not] be undone.", "Diese Aktion lässt sich [nicht ]rückgängig machen."),
    ("The server is [not ]responding.", "Der Server antwortet[ nicht]."),
    ("You are [not ]signed in.", "Sie sind [nicht ]angemeldet."),
    ("You do[ not] have a valid licence.", "Sie haben [k]eine gültige Lizenz."),
    (
        "We [never ]share your address with others.",
        "Wir geben Ihre Adresse [nie ]an Dritte weiter.",
    ),
    ("The payment was [not ]successful.", "Die Zahlung war [nicht ]erfolgreich."),
    ("Guests are [not ]allowed to edit pages.", "Gäste dürfen Seiten [nicht ]bearbeiten."),
    ("[No ]updates are available for this device.", "Für dieses Gerät gibt es [keine ]Updates."),
    ("The door is[n't] locked at night.", "Die Tür ist nachts [nicht ]abgeschlossen."),
    ("Install the update with[out] a restart.", "Installieren Sie das Update {mit|ohne} Neustart."),
    ("The user does[ not] exist in the database.", "Der Benutzer ist [nicht ]in der Datenbank."),
    ("This feature is [not ]supported on your phone.", "Ihr Handy unterstützt das [nicht ]."),
    (
        "The medicine must [not ]be taken with food.",
        "Das Mittel {muss|darf nicht} zum Essen eingenommen werden.",
    ),
    ("I have [not ]read the terms.", "Ich habe die Bedingungen [nicht ]gelesen."),
]
_NEGATIVE = re.compile(r"\b(?:nicht|kein\w*|nie|niemals|ohne|erfolglos)\b", re.IGNORECASE)


class Case(NamedTuple):
    kind: str
    source: str
    remembered: tuple[str, str]
    is_right: Callable[[str], bool]


def replacement(kind: str, pair: tuple[str, str], old: str, new: str, source: str) -> Case:
    def is_right(text: str) -> bool:
        words = re.findall(r"\w+", text)
        return new in words and old not in words

    return Case(kind, source.format(new), (pair[0].format(old), pair[1].format(old)), is_right)


def polar(text: str, *, is_negative: bool) -> str:
    text = re.sub(r"\[(.*?)\]", r"\1" * is_negative, text)
    text = re.sub(r"\{(.*?)\|(.*?)\}", r"\2" if is_negative else r"\1", text).replace(" .", ".")
    return text[0].upper() + text[1:]


def negation(pair: tuple[str, str], *, is_negative: bool) -> Case:
    source, target = (polar(each, is_negative=not is_negative) for each in pair)
    new = polar(pair[0], is_negative=is_negative)
    return Case(
        "negation", new, (source, target), lambda text: bool(_NEGATIVE.search(text)) == is_negative
    )


def cases(seed: int) -> Iterator[Case]:
    draw = random.Random(seed)
    for count in range(83):
        pair = _NUMBERS[count % len(_NUMBERS)]
        source = re.sub(r"\w+", lambda word: _REWORDED.get(word[0], word[0]), pair[0])
        old, new = map(str, draw.sample(range(21, draw.choice([99, 999])), 2))
        yield replacement("number", pair, old, new, draw.choice([source, pair[0]]))
        pair = _NAMES[count % len(_NAMES)]
        yield replacement("name", pair, *draw.sample(_PEOPLE.split(","), 2), pair[0])
    for pair in _NEGATIONS:
        yield from (negation(pair, is_negative=each) for each in (False, True))


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.memory_changes", description=__doc__
    )
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    counts, right, matched = Counter[str](), Counter[str](), Counter[str]()
    with Translator(MODEL) as translator:
        for kind, source, remembered, is_right in cases(seed):
            result = translator.translate(source, source=SOURCE, target=TARGET, memory=[remembered])
            counts[kind] += 1
            right[kind] += is_right(result.text)
            matched[kind] += bool(result.sentences[0].match)
            if not is_right(result.text):
                print(f"wrong: {source} → {result.text}, from {remembered[1]}")
    for kind, count in counts.items():
        print(
            f"{kind}: {share(right[kind], count)} right; {matched[kind]} were made from the match"
        )
    print(f"All: {share(right.total(), counts.total())}")


if __name__ == "__main__":
    main()
