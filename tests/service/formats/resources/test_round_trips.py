"""Seeded files in every resource format, read back by readers that are not ours."""

from contextlib import suppress
from random import Random

import pytest

from crossgaze.errors import InvalidRequestError
from crossgaze_base.textfile import UnreadableFileError
from tests.service.formats.resources.generated import BILINGUAL, FORMATS, random_strings
from tests.support.word_by_word import WordByWord, same, swapping

every_format = pytest.mark.parametrize("suffix", FORMATS)
HARD = 'l\'é "x" \\ & <: #, ü'


def samples(suffix, count):
    for seed in range(count):
        random = Random(seed)
        strings = random_strings(random)
        yield random, strings, FORMATS[suffix][0](strings, random)


def translate(content, suffix, change):
    fields = {"columns": ["text"]} if suffix == ".csv" else {}
    return WordByWord(change).file(content, f"a{suffix}", **fields).content


@every_format
def test_what_is_written_parses_and_holds_the_same_keys(suffix):
    for _, strings, content in samples(suffix, 40):
        written = translate(content, suffix, swapping({"file": HARD})).decode()
        wanted = {key: text.replace("file", HARD) for key, text in strings.items()}
        assert FORMATS[suffix][1](written) == wanted, content


@pytest.mark.parametrize("suffix", [each for each in FORMATS if each not in BILINGUAL])
def test_a_translation_that_changes_nothing_changes_no_byte(suffix):
    for random, _, content in samples(suffix, 20):
        line_end, encoding = random.choice(["\n", "\r\n"]), random.choice(["utf-8-sig", "utf-16"])
        saved = content.replace("\n", line_end).encode(encoding)
        assert translate(saved, suffix, same) == saved


@every_format
def test_a_file_that_lost_a_chunk_is_translated_or_refused(suffix):
    outcomes = []
    for random, _, content in samples(suffix, 60):
        start = random.randrange(len(content))
        with suppress(InvalidRequestError, UnreadableFileError):
            damaged = content[:start] + content[start + random.choice([1, 3, 20, 999]) :]
            outcomes.append(translate(damaged, suffix, same))
    assert any(outcomes)
