import random

import pytest
import torch
from torch.testing import assert_close

from crossgaze_models.architectures import Vocabularies, build_model
from crossgaze_models.architectures.attention_scores import Attention
from crossgaze_models.architectures.base import Memory
from crossgaze_models.config import END_ID, GnmtConfig, Recipe
from crossgaze_models.training.batches import collate
from crossgaze_models.training.cluster import Cluster
from crossgaze_models.training.corpus import Example
from crossgaze_models.training.optimizers import learning_rate
from crossgaze_models.training.trainer import Trainer
from crossgaze_models.training.validation import greedy
from tests.models.tiny import CPU, MAX_LENGTH, VARIANTS, random_examples, tiny_model

every_variant = pytest.mark.parametrize("name", VARIANTS)
EXAMPLES = random_examples((1, 4), (3, 9), (MAX_LENGTH, 2), (8, 8))
CLOSE = {"atol": 1e-4, "rtol": 0}


def attend(attention, query, keys, length, position=0):
    values = keys[None]
    memory = Memory(values, attention.scorer.keys(values), torch.tensor([length]), [])
    context, weights = attention(query[None], position, memory)
    return context[0], weights[0]


def test_the_worked_example():
    query = torch.tensor([10.0, 5, 10])
    keys = torch.tensor([[0.0, 1, 1], [5, 0, 1], [1, 1, 0], [0, 5, 1]])
    attention = Attention("dot", 3, 3, max_length=4)
    assert attention.scorer(query[None], keys[None]).tolist() == [[15, 60, 15, 35]]
    context, weights = attend(attention, query, keys, 4)
    assert_close(weights, torch.tensor([0.0, 1, 0, 0]))
    assert_close(context, torch.tensor([5.0, 0, 1]))


FORMULAS = {
    "dot": lambda s, q, k: k @ q,
    "scaled_dot": lambda s, q, k: k @ q / 3**0.5,
    "cosine": lambda s, q, k: s.strength * torch.cosine_similarity(k, q[None]),
    "general": lambda s, q, k: q @ s.key.weight @ k.T,
    "concat": lambda s, q, k: torch.tanh(s.query(q) + k @ s.key.weight.T) @ s.energy.weight[0],
    "location": lambda s, q, k: s.query(q)[: len(k)],
}


@pytest.mark.parametrize("score", FORMULAS)
def test_a_score_follows_its_formula(score):
    torch.manual_seed(0)
    attention, query, keys = Attention(score, 3, 3, max_length=9), torch.randn(3), torch.randn(5, 3)
    expected = FORMULAS[score](attention.scorer, query, keys).softmax(0)
    assert_close(attend(attention, query, keys, 5), (expected @ keys, expected))


@pytest.mark.parametrize(("position", "seen"), [(0, [0, 1]), (3, [2, 3, 4]), (40, [4, 5])])
def test_local_m_follows_the_position_and_stops_at_the_last_token(position, seen):
    attention = Attention("dot", 3, 3, 9, "local-m", radius=1)
    _, weights = attend(attention, torch.zeros(3), torch.ones(9, 3), 6, position)
    assert weights.nonzero().flatten().tolist() == seen
    assert weights.sum() == pytest.approx(1)


def test_local_p_is_a_gaussian_around_a_share_of_the_unpadded_length():
    attention = Attention("dot", 3, 3, 20, "local-p", radius=2).requires_grad_(False)
    _, weights = attend(attention, torch.zeros(3), torch.ones(20, 3), 8)  # sigmoid(0) × 8 = 4
    expected = torch.zeros(20)
    expected[2:7] = torch.exp(-(torch.arange(-2.0, 3) ** 2) / 2) / 5
    assert_close(weights, expected)


@every_variant
def test_padding_changes_nothing(name):
    model, batch = tiny_model(name), collate(EXAMPLES, CPU)
    padded = model(batch.source, batch.lengths, batch.decoder_ids)
    for row, example in enumerate(EXAMPLES):
        own, sources, targets = collate([example], CPU), len(example.source), len(example.target)
        alone = model(own.source, own.lengths, own.decoder_ids)
        assert_close(padded.features[row, :targets], alone.features[0], **CLOSE)
        if not name.startswith("seq2seq"):
            attention = padded.attention[row, :, :, :targets]
            assert_close(attention[..., :sources], alone.attention[0], **CLOSE)
            assert not attention[..., sources:].any()


@every_variant
def test_step_by_step_equals_teacher_forcing(name):
    model, batch = tiny_model(name), collate(EXAMPLES, CPU)
    forced = model(batch.source, batch.lengths, batch.decoder_ids)
    memory = model.encode(batch.source, batch.lengths)
    state = memory.initial_state
    for position, tokens in enumerate(batch.decoder_ids.T):
        decoded, state = model.step(tokens, position, state, memory)
        assert_close(decoded.features, forced.features[:, position], **CLOSE)
        if name.startswith("seq2seq"):
            assert decoded.attention is forced.attention is None
        else:
            assert_close(decoded.attention, forced.attention[:, :, :, position], **CLOSE)


def test_gnmt_has_eight_layers_a_side_and_only_the_first_reads_both_ways():
    model = build_model(GnmtConfig(width=4), Vocabularies(8, 8))
    assert [layer.bidirectional for layer in model.encoder] == [True] + [False] * 7
    assert len(model.decoder) == 8


REVERSERS = {
    "seq2seq": {"layers": 1, "reverse_source": False},
    "bahdanau": {"embedding_width": 16},
    "luong": {"layers": 1, "reverse_source": False, "bidirectional": True},
    "gnmt": {"encoder_layers": 3, "decoder_layers": 3},
    "transformer": {"encoder_layers": 1, "decoder_layers": 1, "feed_forward_width": 32},
}


def reversals(generator, count):
    rows = [generator.choices(range(4, 20), k=generator.randint(3, 6)) for _ in range(count)]
    return [Example([*row, END_ID], [*row[::-1], END_ID]) for row in rows]


@pytest.mark.parametrize("architecture", REVERSERS)
def test_reversal_is_learned_by_attending_along_the_anti_diagonal(architecture):
    recipe = Recipe(
        model={"architecture": architecture, "width": 32, "dropout": 0, **REVERSERS[architecture]},
        training={"learning_rate": 0.02, "warmup_updates": 10, "precision": "float32"},
    )
    generator, updates = random.Random(0), 250 if architecture in ("seq2seq", "gnmt") else 150
    torch.manual_seed(0)
    model = build_model(recipe.model, Vocabularies(20, 20))
    trainer = Trainer(model, recipe.training, Cluster(CPU))
    for number in range(updates):
        rate = learning_rate(recipe.training, number, updates)
        trainer.update(reversals(generator, 48), number, rate)

    unseen = reversals(generator, 100)
    batch = collate(unseen, CPU)
    found = greedy(model.eval(), batch.source, batch.lengths, 10)
    right = sum(ids == each.target[:-1] for ids, each in zip(found, unseen, strict=True))
    assert right >= 85
    if architecture not in ("seq2seq", "transformer"):
        peaks = model(batch.source, batch.lengths, batch.decoder_ids).attention[:, 0, 0].argmax(2)
        mirrored = batch.lengths[:, None] - 2 - torch.arange(peaks.shape[1])
        offsets = (peaks - mirrored)[mirrored >= 0]
        # A recurrent state also holds its neighbours, so the line may lie one place off.
        assert (offsets.abs() <= 1).float().mean() > 0.9
        assert (offsets == offsets.mode().values).float().mean() > 0.6
