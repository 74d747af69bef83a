"""A small Marian with OPUS-MT's real zh-en tokenizer, trained by transformers and then served.

It stands in for OPUS-MT's own weights where those cannot be had.
"""

import argparse
import random
import re
import shutil
from pathlib import Path
from typing import Any

import torch
from transformers import AutoTokenizer, MarianConfig, MarianMTModel

from benchmarks.support.common import bleu, progress, read_lines, share
from benchmarks.support.figures import add_count
from crossgaze import Translator

_TOKENIZER_FILES = ("source.spm", "target.spm", "vocab.json", "tokenizer_config.json")
_SHAPE = {
    "d_model": 128,
    **dict.fromkeys(["encoder_layers", "decoder_layers"], 2),
    **dict.fromkeys(["encoder_attention_heads", "decoder_attention_heads"], 4),
    **dict.fromkeys(["encoder_ffn_dim", "decoder_ffn_dim"], 384),
}
_BATCH, _RATE, _WARM_UP, _UNSEEN_BIAS, _MAX_TOKENS = 64, 2e-3, 0.08, -15.0, 48
_ZH_EN = {"source": "zh", "target": "en"}
# A Chinese word, and the English that a tag around it should hold.
_WORDS = {
    "汤姆": "Tom",
    "书": "book",
    "狗": "dog",
    "明天": "tomorrow",
    "学校": "school",
    "猫": "cat",
}

Pairs = list[tuple[str, str]]


def read_tatoeba(path: Path) -> Pairs:
    """Chinese first."""
    return [(cells[1], cells[0]) for line in read_lines(path) if (cells := line.split("\t"))]


def train(original: Path, pairs: Pairs, epochs: int, folder: Path) -> None:
    """On only the pieces that the corpus has, which is many times as fast."""
    tokenizer: Any = AutoTokenizer.from_pretrained(original)
    config: Any = MarianConfig.from_pretrained(original, **_SHAPE, forced_eos_token_id=None)
    encoded = tokenizer([zh for zh, _ in pairs], text_target=[en for _, en in pairs])
    sides = encoded.input_ids, encoded.labels
    used = sorted({config.pad_token_id, *(at for side in sides for ids in side for at in ids)})
    compact, pad = {number: at for at, number in enumerate(used)}, len(used) - 1
    sizes = dict.fromkeys(["vocab_size", "decoder_vocab_size"], len(used))
    specials = dict.fromkeys(["pad_token_id", "decoder_start_token_id"], pad)
    torch.manual_seed(0)
    small = MarianMTModel(MarianConfig.from_pretrained(original, **_SHAPE, **sizes, **specials))
    examples = [
        [torch.tensor([compact[at] for at in ids]) for ids in each]
        for each in zip(*sides, strict=True)
    ]
    written = sorted({at for ids in encoded.labels for at in ids})
    _fit(small, examples, torch.tensor([compact[at] for at in written]), pad, epochs)

    whole, state = MarianMTModel(config), small.state_dict()
    for name, tensor in whole.state_dict().items():
        if name == "final_logits_bias":
            tensor.fill_(_UNSEEN_BIAS)[:, written] = 0
        elif tensor.shape != state[name].shape:
            tensor[used] = state[name]
        else:
            tensor.copy_(state[name])
    whole.save_pretrained(folder)
    for name in _TOKENIZER_FILES:
        shutil.copyfile(original / name, folder / name)


def _fit(
    model: Any, examples: list[list[torch.Tensor]], written: torch.Tensor, pad: int, epochs: int
) -> None:
    """The softmax is over the pieces in `written` alone."""
    torch.set_flush_denormal(True)
    chance, steps = random.Random(0), epochs * -(-len(examples) // _BATCH)
    optimizer = torch.optim.AdamW(model.parameters(), _RATE, (0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    for epoch in range(epochs):
        examples.sort(key=lambda each: len(each[1]) + 2 * chance.random())
        batches = [examples[at : at + _BATCH] for at in range(0, len(examples), _BATCH)]
        chance.shuffle(batches)
        for batch in batches:
            source, target = (
                torch.nn.utils.rnn.pad_sequence(list(side), True, pad)
                for side in zip(*batch, strict=True)
            )
            inputs = model.prepare_decoder_input_ids_from_labels(target)
            states = model.model(source, source != pad, inputs, use_cache=False).last_hidden_state
            logits = states[target != pad] @ model.lm_head.weight[written].T  # [tokens, written]
            labels = torch.searchsorted(written, target[target != pad])
            loss = torch.nn.functional.cross_entropy(logits, labels, label_smoothing=0.1)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
        progress(f"epoch {epoch + 1}: loss {loss.item():.2f}")


@torch.inference_mode()
def transformers_pieces(folder: Path, texts: list[str], beam_size: int) -> list[list[str]]:
    tokenizer: Any = AutoTokenizer.from_pretrained(folder)
    model: Any = MarianMTModel.from_pretrained(folder).eval()
    # Marian itself has no pad token.
    model.final_logits_bias[0, model.config.pad_token_id] = -torch.inf
    search = {"num_beams": beam_size, "early_stopping": True, "max_new_tokens": _MAX_TOKENS}
    rows = [model.generate(**tokenizer(each, return_tensors="pt"), **search)[0] for each in texts]
    return [tokenizer.convert_ids_to_tokens(row[1:].tolist()) for row in rows]


def report_markup(translator: Translator, sources: list[str]) -> None:
    placed = judged = whole = tagged = 0
    for word, english in _WORDS.items():
        for text in (each for each in sources if each.count(word) == 1):
            page = text.replace(word, f"<b>{word}</b>")
            result = translator.translate(page, format="html", **_ZH_EN).text
            tagged, whole = (
                tagged + 1,
                whole + bool(re.fullmatch(r"[^<]*<b>[^<]+</b>[^<]*", result)),
            )
            if len(re.findall(rf"\b{english}", result, re.I)) == 1:
                judged += 1
                placed += bool(re.search(rf"<b>[^<]*\b{english}[^<]*</b>", result, re.I))
    print(f"A tag comes back whole: {share(whole, tagged)}; on its word: {share(placed, judged)}")
    named = [each.replace("汤姆", "{name}", 1) for each in sources if "汤姆" in each]
    named += [re.sub(r"\d+", "%d", each, count=1) for each in sources if re.search(r"\d", each)]
    results = translator.translate(named, **_ZH_EN)
    kept = sum(each.text.count("{name}") + each.text.count("%d") == 1 for each in results)
    print(f"A placeholder comes back once: {share(kept, len(named))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.quality.trained_marian", description=__doc__
    )
    parser.add_argument("--tokenizer", type=Path, required=True, help="opus-mt-zh-en's folder")
    parser.add_argument("--train", type=Path, required=True, help="English, a tab, and Chinese")
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument("--folder", type=Path, required=True, help="is trained unless it exists")
    add_count(parser, "--epochs", 6, "of training")
    add_count(parser, "--compared", 200, "sentences that transformers searches too")
    arguments = parser.parse_args()
    if not (folder := arguments.folder).exists():
        train(arguments.tokenizer, read_tatoeba(arguments.train), arguments.epochs, folder)
    sources, references = map(list, zip(*read_tatoeba(arguments.test), strict=True))
    for precision in ("float32", "int8"):
        with Translator(folder, device="cpu", precision=precision) as translator:
            [model], results = translator.models, translator.translate(sources, **_ZH_EN)
            score, _ = bleu([each.text for each in results], references)
            heads = len(model.alignment_heads)
            print(f"{precision}: BLEU {score:.2f}; {heads} alignment heads; {model.warnings}")
            if precision == "int8":
                report_markup(translator, sources)
                continue
            compared, raw = sources[: arguments.compared], {"raw": True, "attention": True}
            ours = translator.translate(compared, max_tokens=_MAX_TOKENS, **raw, **_ZH_EN)
            theirs = transformers_pieces(folder, compared, model.search_defaults.beam_size)
            pieces = ([t.text for t in each.sentences[0].target_tokens or ()] for each in ours)
            same = sum(a == b for a, b in zip(pieces, theirs, strict=True))
            print(f"The same tokens as transformers: {share(same, len(compared))}")


if __name__ == "__main__":
    main()
