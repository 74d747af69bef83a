"""The kinds of rules that a language can have. by_language.py has each language's own."""

from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Cues:
    """Words that are looked for in every text, since layout is read before the language is known.

    Each is a regular expression. List none that would mislead in another language.
    """

    line_openers: str = ""  # words that start a line of its own, and not the rest of a wrapped one
    dangling: str = ""  # words that end no line of its own
    articles: str = ""  # and other words after which even a capital goes on with the sentence
    determiners: str = ""  # words that start the name of a thing, as in a list of ingredients
    prepositions: str = ""  # those that may start an item of a list, as in "with balcony"
    mid_sentence: str = ""  # verbs and conjunctions that show a line to go on with a sentence
    reporting: str = ""  # the starts of verbs that tie a quotation to its speaker
    conjunctions: str = ""  # words before which a long sentence may be cut
    after_price: str = ""  # words that show $1 to be a sum, and no argument
    before_limit: str = ""  # words that show the number after them to be a limit
    before_literal: str = ""  # verbs after which a word in capitals is to be typed as it is
    stressed: str = ""  # words of two capitals that are no acronyms
    parties: str = ""  # nouns that a contract writes with a capital, and that are no names
    afternoon: str = ""  # what follows an hour after noon, on a 12-hour clock
    counted: str = ""  # plural nouns that show the placeholder before them to be a number


@dataclass(frozen=True)
class Stops:
    """Words that show whether a period ends a sentence, in one language alone.

    Each is a regular expression. An abbreviation is given without its last period.
    """

    never_last: str = ""  # abbreviations that end no sentence; any case
    titles: str = ""  # the same, but only as spelt here
    before_number: str = ""  # abbreviations that end no sentence if a number follows; any case
    seldom_last: str = ""  # abbreviations that end a sentence only before an opener; any case
    often_last: str = ""  # abbreviations that end one before any capital; any case
    lettered: str = ""  # nouns after which a capital letter is a label, and no initial; any case
    openers: str = ""  # words that are capitalised only at the start of a sentence


@dataclass(frozen=True)
class Language:
    """The rules of one language for splitting sentences and for letter case."""

    cues: Cues = Cues()
    stops: Stops = Stops()
    dotted_ordinals: bool = False  # "2. Dünya Savaşı", where CLDR's dates do not show it
    ordinal_signs: bool = False  # 1º and 2ª, which tokenizers turn into 1o and 2a
    verb_last: bool = False  # the verb comes last, so a number or a letter seldom ends a sentence
    capitalised_nouns: bool = False
    compounds: bool = False  # compounds are one word, so no word list holds them all
    always_capital: tuple[str, ...] = ()  # words that have a capital anywhere in a sentence
    capitals: Mapping[str, str] = field(default_factory=dict)  # where Unicode's default is wrong
    digraphs: tuple[str, ...] = ()  # pairs of letters that are capitalised together
    bare_capitals: bool = False  # text in capitals has no accents
    ongoing: str = ""  # a regular expression for words that are both a noun and a verb in progress
    prefixes: str = ""  # a regular expression for the starts of words that mean nothing alone
    endings: str = ""  # the same for their ends
    extra_stop: str = ""  # a mark that ends a sentence here, and only a clause elsewhere

    def capital(self, letter: str) -> str:
        return self.capitals.get(letter) or letter.upper()
