"""Find where a model that writes several languages has slipped into the wrong one."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from crossgaze.text.language.frequencies import FAMILIAR, by_rarity, has_list, is_listed, rarity
from crossgaze.text.language.scripts import script_of, share_in
from crossgaze.text.postprocess.alignment import stem
from crossgaze.text.postprocess.detokenize import ModelOutput
from crossgaze.text.postprocess.repair import edited
from crossgaze.text.spans import Edit

# It opens the message, and tells this warning from the one about the language of a source.
WROTE_ANOTHER = "the model wrote another language"
_TELLING_LETTERS = 4  # shorter words are in many languages by chance
_FEWEST_NEW_WORDS = 3
_MOST_LANGUAGES = 12  # with more, some language has nearly any word
_FOREIGN_SHARE = 0.25  # of a sentence's telling words; with as many, all of it counts as foreign


class LanguageCheck:
    """`others` are the model's other target languages."""

    def __init__(self, languages: tuple[str, str], others: Iterable[str]) -> None:
        self._source, target = languages
        others = {each for each in others if each.partition("-")[0] != target.partition("-")[0]}
        self._target, self._script = target, script_of(target)
        self._checks_script = any(script_of(each) != self._script for each in others)
        alike = sorted(each for each in others if script_of(each) == self._script)
        self._rivals = tuple(alike) if has_list(target) and len(alike) <= _MOST_LANGUAGES else ()

    def checked(self, output: ModelOutput, start: int) -> ModelOutput:
        """Mark a foreign sentence, and give a stray foreign word its source back. The text before
        `start` is the caller's prefix."""
        if not (self._rivals or self._checks_script):
            return output
        source, target = output.alignment.source, output.alignment.target
        given = " ".join([source.text, *(term for _, term in output.prompt.terms)]).casefold()
        own = {
            row: word
            for row, word in enumerate(target.strings)
            if word[0].isalpha() and target.words[row][0] >= start and word.casefold() not in given
        }
        letters = "".join(own.values())
        if self._checks_script and len(own) > 1 and not share_in(letters, self._script):
            return replace(output, is_foreign=True)
        if self._is_paraphrase(list(own.values())):
            return replace(output, is_foreign=True)
        telling = {row: word for row, word in own.items() if len(word) >= _TELLING_LETTERS}
        common = _common_words(self._rivals)
        foreign = [
            row
            for row, word in telling.items()
            if word.casefold() in common and not is_listed(word, self._target)
        ]
        # A name may be written as its own language does, as Québec is for Quebec.
        if not (foreign := [x for x in foreign if stem(own[x]) not in map(stem, source.strings)]):
            return output
        if len(foreign) > 1 and len(foreign) >= _FOREIGN_SHARE * len(telling):
            return replace(output, is_foreign=True)
        edits = []
        for row in foreign:
            word = source.strings[int(output.alignment.strengths[row].argmax())]
            edits += [Edit(*target.words[row], word)] if word[0].isalpha() else []
        return replace(edited(output, edits, start), foreign_words=len(foreign))

    def _is_paraphrase(self, new_words: list[str]) -> bool:
        """Whether the words that are no copies are the source language's all the same."""
        if len(new_words) < _FEWEST_NEW_WORDS or not self._rivals:
            return False
        allowed = len(new_words) // 4
        for word in new_words:
            allowed -= rarity(word, self._source) >= rarity(word, self._target)
            if allowed < 0:
                return False
        return True


@lru_cache(maxsize=16)
def _common_words(languages: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for each in languages for word, _ in by_rarity(each, FAMILIAR))
