"""Leave as it was a sentence that the model has merely copied.

Such a sentence is still in the source language, whose readers would take 3.474 for another number
than 3,474. An amount such as "1,250 km" is in no language, and is written as the target does.
"""

from dataclasses import replace

from crossgaze.text.language.frequencies import is_listed, rarity
from crossgaze.text.postprocess.detokenize import ModelOutput

_MUCH_RARER = 100  # ten times
_LONGEST_UNIT = 3  # letters, as in kWh or USD


def as_copy(output: ModelOutput, source: str, languages: tuple[str, str]) -> ModelOutput | None:
    """The source as an output, if the model has only repeated words of the source language."""
    prompt, text = output.prompt, output.text + output.prompt.ellipsis
    is_same = text.lower() == source.lower() if prompt.stressed else text == source
    if not is_same or len(text) != len(source):
        return None
    copy = replace(output, text=source)
    words = (each for each in output.alignment.source.strings if each[0].isalpha())
    is_copy = copy.repeats(source) and any(_is_of_source(each, *languages) for each in words)
    return copy if is_copy else None


def _is_of_source(word: str, source: str, target: str) -> bool:
    if rarity(word, target) > rarity(word, source) + _MUCH_RARER:
        return True
    return len(word) > _LONGEST_UNIT and is_listed(word, source) and not is_listed(word, target)
