"""Models that are told their target by a token that the decoder is forced to write."""

from contextlib import closing

import pytest
from numpy.testing import assert_allclose

from crossgaze.engine.decoders.dynamic_shapes import DynamicShapeDecoder
from crossgaze.engine.decoders.fixed_shapes import FixedShapeDecoder
from crossgaze.engine.interface import SearchTask
from crossgaze.engine.runtime.cuda.graph_pool import GraphPool
from crossgaze.engine.scheduling.scheduler import Scheduler
from crossgaze.engine.search.beam_search import BeamSearch
from tests.service.engine.test_fixed_decoder import searched
from tests.support.checkpoints import SENTENCES
from tests.support.oracle import Oracle
from tests.support.zoo import pieces

TARGETS = {"de": "deu_Latn", "fr": "fra_Latn", "zh-Hant": "zho_Hant"}
TEXT = SENTENCES[3]


@pytest.fixture(scope="module")
def expected(zoo):
    oracles = [Oracle(zoo.checkpoint("nllb"), "", ("eng_Latn", each)) for each in TARGETS.values()]
    found = [each.search([TEXT], 3, 20)[0][0] for each in oracles]
    assert len({tuple(each) for each in found}) > 1
    return found


def tasks_for(translator):
    model = translator._pool.model("nllb")
    frames = [model.between("en", target).special_tokens for target in TARGETS]
    ids = model.source_vocabulary.ids(TEXT)
    return [SearchTask(f.source(ids), 20, 3, start=f.start, forced=f.forced) for f in frames]


def test_sentences_for_different_targets_share_a_batch(zoo, expected, monkeypatch):
    translator, searches, add = zoo.translator("nllb"), set(), BeamSearch.add
    monkeypatch.setattr(
        BeamSearch, "add", lambda self, tasks: searches.add(self) or add(self, tasks)
    )
    with closing(Scheduler(1)) as scheduler:
        found = list(scheduler.search(zoo.engine("nllb"), 3, tasks_for(translator)))
    assert ([best.ids for [best] in found], len(searches)) == (expected, 1)


@pytest.mark.parametrize("is_fixed", [False, True])
def test_a_sentence_may_join_while_another_is_past_its_forced_token(zoo, expected, is_fixed):
    model = zoo.engine("nllb")
    decoder = DynamicShapeDecoder(model, 3)
    if is_fixed:
        decoder = FixedShapeDecoder(model, 3, GraphPool(model.sessions, 4096, captures=False))
    script = [({at: task}, []) for at, task in enumerate(tasks_for(zoo.translator("nllb")))]
    found = searched(model, decoder, script)
    assert [found[at][0].ids for at in range(len(TARGETS))] == expected


@pytest.mark.parametrize("name", ["nllb", "m2m100", "mbart50"])
def test_the_forced_token_is_in_no_list_matrix_or_score(zoo, name):
    result = zoo.translator(name).translate(TEXT, source="en", target="de", attention=True)
    [sentence], oracle = result.sentences, zoo.oracle(name)
    tokens = sentence.target_tokens
    assert pieces(tokens)[0] not in oracle.target_pieces([oracle.forced])
    assert sentence.attention.shape == (len(tokens), len(sentence.source_tokens))
    assert_allclose(sentence.score, sum(t.log_prob for t in tokens) / len(tokens), atol=1e-4)


@pytest.mark.parametrize("name", ["nllb", "mbart50", "mbart-en-de", "madlad"])
def test_tags_placeholders_terms_and_a_prefix_work(zoo, name, places_unjudged):
    translate, pair = zoo.translator(name).translate, {"source": "en", "target": "de"}
    page = "Tom <b>chases</b> {name} in the garden."
    text = translate(page, format="html", glossary={"garden": "Garten"}, **pair).text
    assert [text.count(each) for each in ("<b>", "</b>", "{name}")] == [1, 1, 1]
    assert "Garten" in text
    assert translate(TEXT, prefix="Die Katze", **pair).text.startswith("Die Katze")
