"""The threads that share a lone sentence's kernels."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from crossgaze import Translator

TEXTS = ["The weather is fine today.", "Please close the door when you leave.", "Thank you."]
# It prints the state of each new thread: R is running, and S asleep.
AFTERWARDS = """
import os, pathlib, sys, time
from crossgaze import Translator

with Translator(sys.argv[1], threads=3) as translator:
    before = set(os.listdir("/proc/self/task"))
    translator.translate("Hello.", target="de")
    time.sleep(1)
    for thread in set(os.listdir("/proc/self/task")) - before:
        print(pathlib.Path(f"/proc/self/task/{thread}/stat").read_text().split(") ")[1][0])
"""


def test_translators_that_want_the_helpers_at_once_get_their_own_results(t5_small, t5_small_bundle):
    def translations(translator):
        return [translator.translate(each, target="de", alignment=True) for each in TEXTS]

    with ExitStack() as stack, ThreadPoolExecutor() as callers:
        several = [stack.enter_context(Translator(t5_small_bundle, threads=n)) for n in (2, 4, 2)]
        assert list(callers.map(translations, several)) == [translations(t5_small)] * 3


def test_helpers_start_with_the_first_lone_sentence_and_then_sleep(t5_small_bundle):
    command = [sys.executable, "-c", AFTERWARDS, t5_small_bundle]
    environment = os.environ | {"TOKENIZERS_PARALLELISM": "false"}
    states = subprocess.check_output(command, env=environment, text=True, timeout=120)
    assert states.split() == ["S", "S"]
