"""What the rest of the code may ask about a language. `by_language.py` has the answers."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cues:
    """Words that show where a sentence goes on or ends. Each is a regular expression.

    Texts borrow names and abbreviations, and layout is read before the language is known. So every
    language's cues are looked for in every text: list none that would mislead in another.
    """

    before_number: str = ""  # abbreviations that end no sentence if a number follows; any case
    never_last: str = ""  # abbreviations that end no sentence; any case
    titles: str = ""  # the same, but only as spelt here
    seldom_last: str = ""  # abbreviations that end a sentence only before an opener; any case
    openers: str = ""  # words that are capitalised only at the start of a sentence
    line_openers: str = ""  # words that start a line of its own, and not the rest of a wrapped one
    dangling: str = ""  # words that end no line of its own
    reporting: str = ""  # the starts of verbs that tie a quotation to its speaker
    conjunctions: str = ""  # words before which a long sentence may be cut
    exclaimed_names: str = ""  # names that are written with an exclamation mark
    after_price: str = ""  # words that show $1 to be a sum, and no argument
    afternoon: str = ""  # what follows an hour after noon, on a 12-hour clock


@dataclass(frozen=True)
class Language:
    cues: Cues = Cues()
    dotted_ordinals: bool = False  # "am 3. Mai"
    capitalised_nouns: bool = False
    compounds: bool = False  # written as one word, so that no word list holds them all
    always_capital: tuple[str, ...] = ()  # words that are so anywhere in a sentence
    capitals: Mapping[str, str] = field(default_factory=dict)  # where Unicode's default is wrong

    def capital(self, letter: str) -> str:
        return self.capitals.get(letter) or letter.upper()
