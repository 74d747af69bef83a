"""A real summariser against transformers: float32's summaries, and int8's log probabilities."""

import argparse
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from benchmarks.support.common import evenly_spaced, progress, read_lines, share
from benchmarks.support.figures import add_count
from crossgaze import Summary, Translator

_COPIED = 0.7  # of a summary sentence's words, all from one sentence of the article


def summarized(model: str, precision: Any, articles: list[str]) -> list[Summary]:
    with Translator(model, device="cpu", precision=precision) as translator:
        return translator.summarize(articles, attention=True)


def sources_found(article: str, lines: list[str], summary: Summary) -> list[bool]:
    """For each sentence that is mostly copied from one line, whether that line is its heaviest."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", text.lower()))

    found = []
    for sentence in summary.sentences:
        own = words(summary.text[slice(*sentence.target_span)])
        origin = max(lines, key=lambda line: len(own & words(line)))
        if len(own) > 3 and len(own & words(origin)) >= _COPIED * len(own):
            start, (first, last) = article.index(origin), sentence.sources[0].span
            found.append(first < start + len(origin) and start < last)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.numerics.summaries", description=__doc__
    )
    parser.add_argument("--input", type=Path, required=True, help="news, a sentence a line")
    parser.add_argument("--model", default="facebook/bart-large-cnn", help="a BART or a T5")
    add_count(parser, "--articles", 10, "evenly spaced runs of lines")
    add_count(parser, "--lines", 12, "in each")
    arguments = parser.parse_args()
    lines, name = read_lines(arguments.input), arguments.model
    starts = evenly_spaced(range(len(lines) - arguments.lines), arguments.articles)
    runs = [lines[at : at + arguments.lines] for at in starts]
    articles = [" ".join(each) for each in runs]
    exact, rounded = (summarized(name, each, articles) for each in ("float32", "int8"))

    tokenizer: Any = AutoTokenizer.from_pretrained(name)
    model: Any = AutoModelForSeq2SeqLM.from_pretrained(name, dtype=torch.float32)
    is_t5 = model.config.model_type == "t5"
    settings = dict(model.config.task_specific_params["summarization"]) if is_t5 else {}
    prefix, defaults = settings.pop("prefix", ""), model.generation_config
    opening = [defaults.decoder_start_token_id, *([] if is_t5 else [defaults.forced_bos_token_id])]
    same, errors = 0, []
    for article, ours, in_int8 in zip(articles, exact, rounded, strict=True):
        source = tokenizer(prefix + article, return_tensors="pt")
        tokens = [token for each in in_int8.sentences for token in each.target_tokens or ()]
        ids = tokenizer.convert_tokens_to_ids([token.text for token in tokens])
        with torch.inference_mode():
            [written] = model.generate(**source, **settings)
            logits = model(**source, decoder_input_ids=torch.tensor([opening + ids[:-1]])).logits[0]
        theirs = tokenizer.decode(written, skip_special_tokens=True).strip()
        same += theirs == ours.text
        progress("the same" if theirs == ours.text else f"ours:   {ours.text}\ntheirs: {theirs}")
        expected = logits[len(opening) - 1 :].log_softmax(-1)[range(len(ids)), ids].numpy()
        errors.append(np.abs(expected - [token.log_prob for token in tokens]).mean())
    found = [
        each for one in zip(articles, runs, rounded, strict=True) for each in sources_found(*one)
    ]
    print(f"float32 gives transformers' summary: {share(same, len(articles))}")
    print(
        f"int8's error a token: {np.mean(errors):.3f}, and {max(errors):.3f} in the worst article"
    )
    print(f"A copied sentence's heaviest source is its origin: {share(sum(found), len(found))}")


if __name__ == "__main__":
    main()
