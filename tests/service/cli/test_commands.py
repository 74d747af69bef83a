import json
import socket
import subprocess
import unicodedata

import pytest
from sacrebleu import BLEU, CHRF

from crossgaze_base.bundle import open_bundle
from tests.support.checkpoints import SENTENCES
from tests.support.server import COMMAND

TEXT = SENTENCES[3]


@pytest.fixture
def t5(zoo):
    return ["--model", zoo.bundle("t5"), "--to", "de"]


@pytest.fixture
def expected(zoo):
    return lambda text, **fields: zoo.translator("t5").translate(text, target="de", **fields)


def error_line(outcome):
    assert (outcome.status, outcome.out) == (1, "")
    last = outcome.err.splitlines()[-1]
    assert last.startswith("error: ")
    return last


def test_only_the_result_goes_to_standard_output(zoo, cache, tmp_path):
    command = [*COMMAND, "translate", TEXT, "--to", "de", "--model", zoo.checkpoint("t5")]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, check=True)
    assert done.stdout == zoo.translator("t5", "int8").translate(TEXT, target="de").text + "\n"
    assert "Exporting t5" in done.stderr and "runs on cpu in int8" in done.stderr


def test_a_file_or_standard_input_keeps_its_line_ends(cli, t5, expected, tmp_path):
    text = "Thank you!\r\n\r\nWhere is the station?\r\n"
    source, output = tmp_path / "in.txt", tmp_path / "out.txt"
    source.write_bytes(text.encode("utf-16"))
    assert cli("translate", *t5, "--input", source, "--output", output)[:2] == (0, "")
    assert output.read_bytes() == expected(text).text.encode("utf-8-sig")
    assert cli("translate", *t5, stdin=text.encode()).out == expected(text).text


def test_search_flags_reach_the_search(cli, t5, expected):
    fields = {
        "beam_size": 3,
        "n_best": 2,
        "length_penalty": 0.5,
        "length_norm": "gnmt",
        "coverage_penalty": 0.2,
        "no_repeat_ngram": 1,
        "prefix": "Die",
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in fields.items()]
    result = json.loads(cli("translate", TEXT, *t5, "--raw", "--attention", *flags).out)
    wanted, [sentence] = expected(TEXT, raw=True, **fields), result["sentences"]
    assert result["text"] == wanted.text
    assert sentence["score"] == pytest.approx(wanted.sentences[0].score, abs=1e-4)
    assert len(sentence["alternatives"]) == 1
    assert len(sentence["attention"]) == len(sentence["target_tokens"])


def test_a_glossary_file_steers_the_translation(cli, t5, expected, tmp_path):
    (tmp_path / "terms.csv").write_bytes("English;German\r\ncat;Kätzchen\r\n".encode("utf-8-sig"))
    outcome = cli("translate", TEXT, *t5, "--glossary", tmp_path / "terms.csv")
    assert outcome.out == expected(TEXT, glossary={"cat": "Kätzchen"}).text + "\n"
    assert "Kätzchen" in outcome.out


def test_warnings_give_their_line(cli, t5):
    outcome = cli("translate", "Hello.\n\nThank you!", *t5, "--max-tokens", 2)
    assert outcome.status == 0
    assert "warning: line 3: truncated" in outcome.err


def test_a_failure_leaves_the_output_file_as_it_was(cli, t5, tmp_path):
    output = tmp_path / "out.txt"
    output.write_text("earlier")
    assert "beam_size" in error_line(
        cli("translate", TEXT, *t5, "--beam-size=0", "--output", output)
    )
    assert output.read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--input", "absent.txt"], "cannot read absent.txt"),
        ([TEXT, "--input", "absent.txt"], "not both"),
        ([TEXT, "--output", "absent/out.txt"], "cannot write absent/out.txt"),
        ([TEXT, "--from", "ja"], "from ja to de"),
        ([TEXT, "--model", "acme/absent", "--offline"], "acme/absent is neither"),
        ([TEXT, "--model-dir", "."], "holds no bundle"),
    ],
)
def test_translate_fails_in_one_line(cli, t5, tmp_path, monkeypatch, flags, cause):
    monkeypatch.chdir(tmp_path)
    assert cause in error_line(cli("translate", *t5, *flags))


def test_export_takes_precision_and_pairs(cli, zoo, tmp_path):
    flags = ["--output", tmp_path / "out", "--precision", "float16", "--pairs", "en-fr,deu-en"]
    assert cli("export", zoo.checkpoint("t5"), *flags)[:2] == (0, f"{tmp_path / 'out'}\n")
    assert open_bundle(tmp_path / "out").manifest.precision == "float16"
    row = cli("models", "--model", tmp_path / "out").out
    assert row.split() == ["out", "t5", "cpu", "float16", "en-fr", "de-en"]


def test_a_bundle_is_not_exported_again(cli, zoo, tmp_path):
    assert "a bundle already" in error_line(cli("export", zoo.bundle("t5"), "--output", tmp_path))


def test_models_as_json(cli, zoo):
    outcome = cli("models", "--json", "--model", zoo.bundle("marian"), "--model", zoo.bundle("t5"))
    assert [each["name"] for each in json.loads(outcome.out)["models"]] == ["marian", "t5"]


def test_serve_names_a_port_that_is_taken(cli, zoo):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        outcome = cli("serve", "--model", zoo.bundle("t5"), "--port", port)
    assert f"cannot listen on 127.0.0.1:{port}" in error_line(outcome)


@pytest.fixture
def evaluate(cli, t5, tmp_path):
    def run(sources, references, *flags):
        for name, lines in (("source", sources), ("reference", references)):
            (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        files = ["--input", tmp_path / "source", "--reference", tmp_path / "reference"]
        return cli("evaluate", *t5, *files, *flags)

    return run


def test_evaluate_prints_sacrebleu_s_scores_and_signatures(evaluate, expected, tmp_path):
    translations = [each.text for each in expected(SENTENCES, raw=True, beam_size=2)]
    references = translations[:6] + SENTENCES[6:]
    outcome = evaluate(
        SENTENCES, references, "--raw", "--beam-size=2", "--output", tmp_path / "out"
    )
    for line, metric in zip(outcome.out.splitlines(), (BLEU(), CHRF()), strict=True):
        score = metric.corpus_score(translations, [references])
        assert 0 < score.score < 100
        assert line == score.format(signature=str(metric.get_signature()))
    assert (tmp_path / "out").read_text(encoding="utf-8").splitlines() == translations


def test_evaluate_refuses_files_that_do_not_match(evaluate):
    assert "has 3 lines but" in error_line(evaluate(SENTENCES[:3], SENTENCES[:2]))
    assert "is empty" in error_line(evaluate([], []))


def test_evaluate_is_blind_to_how_accents_are_stored(evaluate, expected):
    reference = f"{expected(TEXT).text} schön"
    composed = evaluate([TEXT], [reference])
    decomposed = evaluate([TEXT], [unicodedata.normalize("NFD", reference)])
    assert decomposed.out == composed.out
    assert "NFC" in decomposed.err and "NFC" not in composed.err
