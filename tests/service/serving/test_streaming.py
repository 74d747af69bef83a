import pytest

from tests.service.serving.harness import events, greetings, refusal
from tests.support.checkpoints import SENTENCES

TEXTS = [" ".join(SENTENCES[::-1]), "", "📦 Hello.\u2028Thank you!", SENTENCES[3]]


@pytest.mark.parametrize("offsets", ["codepoints", "utf16"])
def test_sentences_come_in_order_and_then_the_whole_reply(plain, offsets):
    fields = {"text": TEXTS, "offsets": offsets, "alignment": True}
    *sentences, (last, done) = events(plain.translate("translate/stream", **fields))
    assert last == "done"
    assert done == rounded_like(plain.translate(**fields).json())
    unit, encoding = (2, "utf-16-le") if offsets == "utf16" else (4, "utf-32-le")
    expected = [
        {
            "index": index,
            "source_span": each["source_span"],
            "text": result["text"]
            .encode(encoding)[slice(*(unit * at for at in each["target_span"]))]
            .decode(encoding),
            "score": each["score"],
            "confidence": each["confidence"],
        }
        for index, result in enumerate(done["translations"])
        for each in result["sentences"]
    ]
    assert sentences == [("sentence", each) for each in expected]


def rounded_like(value):
    """Equal but for rounding, which depends on the batch."""
    if isinstance(value, dict):
        return {name: rounded_like(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(rounded_like, value))
    return pytest.approx(value, abs=1e-3) if isinstance(value, float) else value


def test_no_text_gives_only_done(plain):
    assert events(plain.translate("translate/stream", text=[])) == [("done", {"translations": []})]


def test_a_refusal_is_an_ordinary_reply(plain):
    assert refusal(plain.translate("translate/stream", target="ja"))[:2] == (422, "unserved_pair")


def test_a_late_failure_is_an_error_event(plain, engine, monkeypatch):
    heard, translate = [], plain.service.translator.translate

    def fail_after_the_first(texts, on_sentence, **fields):
        def listen(sentence):
            on_sentence(sentence)
            heard.append(sentence)

        return translate(texts, on_sentence=listen, **fields)

    def fail(tasks):
        if heard:
            raise RuntimeError("the device is lost")

    monkeypatch.setattr(plain.service.translator, "translate", fail_after_the_first)
    engine.before_step = fail
    # The engine cannot run more than two windows of sentences ahead of the listener.
    reply = plain.translate("translate/stream", text=greetings(600), max_tokens=2, beam_size=1)
    *sentences, (last, data) = events(reply)
    assert {name for name, _ in sentences} == {"sentence"}
    assert (last, data["error"]["code"]) == ("error", "inference_failed")
