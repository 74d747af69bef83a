import json

import pytest

from crossgaze.text.postprocess.pharaoh import error_rate, parse_gold

PAIRS = [("Tom chases Jerry .", "Tom jagt Jerry ."), ("Thank you", "Bitte")]


@pytest.fixture
def align(cli, zoo, tmp_path):
    def run(*flags, gold=None):
        sources, translations = zip(*PAIRS, strict=True)
        for name, lines in {"input": sources, "translation": translations, "gold": gold}.items():
            if lines:
                (tmp_path / name).write_text("".join(f"{x}\n" for x in lines), encoding="utf-8")
                flags = (*flags, f"--{name}", tmp_path / name)
        return cli("align", "--model", zoo.bundle("t5"), "--to", "de", *flags)

    return run


def test_each_pair_gets_a_line_of_links(align, zoo):
    expected = [x.pharaoh for x in zoo.translator("t5").align(PAIRS, target="de", tokenized=True)]
    assert align().out.splitlines() == expected
    assert [each["pharaoh"] for each in json.loads(align("--json").out)["results"]] == expected


def test_gold_adds_the_error_rate(align):
    # A threshold of 0 gives all 18 links; 2 of them are sure, and 1 more is possible.
    outcome = align("--threshold", 0, gold=["0-0 1p1", "0-0"])
    assert outcome.out.splitlines()[-1] == "Alignment error rate: 75.00% on 2 pairs"


def test_the_error_rate_is_och_and_ney_s():
    gold = parse_gold("0-0 1-1 2?2 2p1", 3, 3)
    assert error_rate(["0-0 1-1"], [gold]) == 0
    assert error_rate(["0-0 2-2 0-2"], [gold]) == pytest.approx(1 - (1 + 2) / (3 + 2))


@pytest.mark.parametrize(
    ("gold", "cause"),
    [
        (["0-0", "1-1"], "line 2: 1-1 points past the sentence"),
        (["0:0", "0-0"], "line 1: '0:0' is not a link"),
        (["0-0"], "has 2 lines but"),
    ],
)
def test_faulty_gold_is_refused_with_its_line(align, gold, cause):
    outcome = align(gold=gold)
    assert (outcome.status, outcome.out) == (1, "")
    assert cause in outcome.err


def test_an_overlong_pair_keeps_its_line_and_spoils_no_other(align, monkeypatch):
    first, last = align().out.splitlines()
    long = [("Tom chases " * 400, "Tom"), PAIRS[0], ("Tom", "Tom " * 9000), PAIRS[1]]
    monkeypatch.setitem(globals(), "PAIRS", long)
    outcome = align()
    assert (outcome.status, outcome.out.splitlines()) == (0, ["", first, "", last])
    assert "line 1: too_long" in outcome.err and "line 3: too_long" in outcome.err
    results = json.loads(align("--json").out)["results"]
    assert [each["score"] is None for each in results] == [True, False, True, False]
