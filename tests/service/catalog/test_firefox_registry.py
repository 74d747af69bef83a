"""Reading a registry and downloading from it, in this process and with no export."""

import base64
import gzip
import json
import logging
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from crossgaze import InvalidRequestError, ModelError, Translator
from crossgaze.catalog.cache.bundles import checkpoint_folder
from crossgaze.catalog.download import firefox_checkpoints
from crossgaze.catalog.sources import resolve
from tests.support.firefox_models import tiny_firefox
from tests.support.registry import LIST, hash_of, packed


def fetched(name="firefox-en-pt", registry=None):
    return checkpoint_folder(resolve(name, registry), offline=False)


def refusal(name="firefox-en-pt", registry=None):
    with pytest.raises(ModelError) as raised:
        fetched(name, registry)
    message = str(raised.value)
    assert message.startswith(name) and "\n" not in message
    return message


def files_in(cache):
    return [path for path in cache.rglob("*") if path.is_file()]


@pytest.fixture
def publish(registry, zoo):
    """Each call adds a model with another hash, and gives that."""

    def published(architecture="tiny", status="Release", pair="en-pt"):
        mark = f"{len(registry.files)}{architecture}{status}{pair}".encode()
        return hash_of(
            registry.publish(pair, zoo.checkpoint("firefox"), architecture, status, mark)
        )

    return published


def test_the_model_and_its_vocabulary_are_fetched_once_and_the_shortlist_never(registry, zoo):
    with ThreadPoolExecutor(3) as threads:
        [folder] = set(threads.map(lambda _: fetched(), range(3)))
    assert folder.name == hash_of(registry.entry("en-pt"))
    assert [path.rpartition("/")[2].partition(".")[0] for path in registry.asked] == [
        "models",
        "vocab",
        "model",
    ]
    [own] = zoo.checkpoint("firefox").glob("vocab*")
    assert (folder / "vocab.spm").read_bytes() == own.read_bytes()


def test_split_vocabularies_keep_their_sides(registry, tmp_path):
    own = tiny_firefox(tmp_path / "split", "enko", split=True)
    registry.publish("en-ko", own)
    folder = fetched("firefox-en-ko")
    for side in ("srcvocab", "trgvocab"):
        assert (folder / f"{side}.spm").read_bytes() == (own / f"{side}.enko.spm").read_bytes()


@pytest.mark.parametrize("status", ["Release", "Release Desktop", "Release Android"])
def test_the_largest_released_model_is_taken(publish, status):
    publish("base", "Nightly")
    released = publish("base-memory", status)
    assert fetched().name == released


@pytest.mark.parametrize("status", ["Nightly", None, "", "Released?", ["Release"]])
def test_a_direction_with_nothing_released_is_refused(publish, status):
    publish("tiny", status)
    assert "no released model from en to pt" in refusal()


@pytest.mark.parametrize(
    ("listed", "name"),
    [
        ("en-zh_hant", "firefox-en-zh_hant"),
        ("en-zh_hant", "firefox-en-zh-Hant"),
        ("en-zh_hant", "firefox-en-zh_TW"),
        ("en-zh", "firefox-en-zh_Hans"),
        ("no-en", "firefox-nb-en"),
        ("hbs-en", "firefox-hbs-en"),
        ("de-fr", "firefox-de-fr"),
    ],
)
def test_a_direction_is_found_by_its_languages_and_needs_no_row(publish, listed, name):
    digest = publish(pair=listed)
    assert fetched(name).name == digest


def test_one_script_s_model_is_not_taken_for_another(registry):
    assert "no released model from en to zh-Hant" in refusal("firefox-en-zh_hant")


def test_unknown_fields_and_faults_in_other_directions_are_harmless(registry, caplog):
    entry = registry.entry("en-pt")
    registry.listing |= {"schema": 9}
    registry.listing["models"] |= {"en-de": "soon", "x": [None, 3, {"sourceLanguage": []}], "": {}}
    entry |= {"metrics": None, "tokens": {"new": 1}}
    entry["files"] |= {"qualityModel": 7}
    entry["files"]["model"] |= {"etag": "x", "uncompressedHash": hash_of(entry).upper()}
    assert fetched().name == hash_of(entry).lower()
    assert not [each for each in caplog.records if each.levelno >= logging.WARNING]


def test_an_unknown_architecture_is_passed_over_in_one_line(registry, publish, caplog):
    known = hash_of(registry.entry("en-pt"))
    publish("huge-moe")
    assert fetched().name == known
    [warning] = [each for each in caplog.records if each.levelno == logging.WARNING]
    assert "'huge-moe' is unknown" in warning.getMessage()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda entry: entry.update(architecture="huge-moe"), "'huge-moe' is unknown"),
        (lambda entry: entry.update(architecture=["tiny"]), "is unknown"),
        (lambda entry: entry.update(files=None), "model: Field required"),
        (lambda entry: entry["files"].pop("vocab"), "neither vocab"),
        (lambda entry: entry["files"]["model"].pop("uncompressedHash"), "uncompressedHash"),
        (lambda entry: entry["files"]["model"].update(uncompressedHash="../x"), "uncompressedHash"),
        (lambda entry: entry["files"]["model"].update(uncompressedHash="0" * 64), "not match"),
        (lambda entry: entry["files"]["model"].update(uncompressedSize=1000), "larger than"),
        (lambda entry: entry["files"]["model"].update(uncompressedSize=10**8), "shorter than"),
        (lambda entry: entry["files"]["model"].update(path="gone.gz"), "answered 404"),
    ],
)
def test_a_faulty_entry_gives_one_line_and_the_others_go_on(registry, cache, damage, cause):
    damage(registry.entry("en-pt"))
    assert cause in refusal()
    assert not files_in(cache)
    assert fetched("firefox-pt-en").is_dir()


@pytest.mark.parametrize(
    ("part", "fault", "cause"),
    [
        (LIST, "down", "cannot be read: the server answered 503"),
        (LIST, "dropped", "cannot be read: Remote end closed"),
        (LIST, "cut", "cut short"),
        (LIST, "page", "is not JSON"),
        (LIST, "stalled", "timed out"),
        *(
            (part, fault, "cut short")
            for part in ("model.", "vocab.")
            for fault in ("cut", "short")
        ),
        *((part, "flipped", "damaged (CRC") for part in ("model.", "vocab.")),
        ("vocab.", "page", "damaged (Not a gzipped file"),
    ],
)
def test_a_failed_download_gives_one_line_leaves_nothing_and_recovers(
    registry, cache, monkeypatch, part, fault, cause
):
    with monkeypatch.context() as patch:
        patch.setattr(firefox_checkpoints, "_SECONDS", 0.2 if fault == "stalled" else 30)
        registry.faults[part] = fault
        assert cause in refusal()
    assert not files_in(cache)
    registry.faults.clear()
    assert fetched().name == hash_of(registry.entry("en-pt"))


@pytest.mark.parametrize("content", [b"[]", b"null", b'{"models": []}', b'{"data": {}}'])
def test_other_json_is_no_registry(registry, content):
    registry.files[LIST] = content
    assert "has no table of models" in refusal()


def test_a_registry_that_is_down_names_the_flag_for_a_mirror(cache):
    assert "--firefox-registry" in refusal()  # at the closed port that all tests are given


def test_a_direction_that_the_registry_lacks_names_the_alternative(registry):
    del registry.listing["models"]["en-de"]
    assert refusal("firefox-en-de").endswith(
        "--model Helsinki-NLP/opus-mt-en-de would serve instead"
    )


def test_a_whole_file_that_is_no_vocabulary_is_not_kept(registry, cache):
    path = registry.entry("en-pt")["files"]["vocab"]["path"]
    whole, registry.files[path] = registry.files[path], packed(b"not this")
    assert "its vocab.spm is no SentencePiece model" in refusal()
    assert not files_in(cache)
    registry.files[path] = whole
    assert fetched().is_dir()


@pytest.mark.parametrize(
    ("base", "prefix"),
    [(None, "db/"), ("", "db/"), ("..", ""), ("../a/", "a/"), ("a", "db/a/"), ("/a/b", "a/b/")],
)
def test_a_mirror_s_base_may_be_relative_to_its_list(registry, base, prefix):
    registry.listing["baseUrl"] = base
    registry.files = {prefix + path: content for path, content in registry.files.items()}
    assert fetched().is_dir()


def test_a_mirror_may_be_a_folder_with_unpacked_files(registry, tmp_path):
    entry = registry.entry("en-pt")
    for role in ("model", "vocab"):
        (tmp_path / role).write_bytes(gzip.decompress(registry.files[entry["files"][role]["path"]]))
        entry["files"][role]["path"] = role
    (tmp_path / "models.json").write_text(json.dumps({"models": {"en-pt": [entry]}}))
    assert fetched(registry=str(tmp_path / "models.json")).name == hash_of(entry)
    assert not registry.asked


def test_a_registry_on_the_web_cannot_name_local_files(registry, tmp_path):
    registry.listing["baseUrl"] = tmp_path.as_uri()
    assert "neither http nor https" in refusal()


def test_a_path_does_not_decide_where_a_file_is_written(registry, cache, tmp_path):
    vocabulary = registry.entry("en-pt")["files"]["vocab"]
    registry.files["../../../../out.spm.gz"] = registry.files[vocabulary["path"]]
    vocabulary["path"] = "../../../../out.spm.gz"
    assert (fetched() / "vocab.spm").is_file()
    assert not list(tmp_path.rglob("out*"))


def test_a_mirror_s_password_is_sent_and_never_shown(registry, caplog):
    caplog.set_level(logging.INFO)
    url = registry.url.replace("//", "//ada:se%40cret@") + "?key=secret"
    registry.faults["model."] = "down"
    assert "cret" not in refusal(registry=url) + caplog.text
    assert registry.logins == {"Basic " + base64.b64encode(b"ada:se@cret").decode()}


@pytest.mark.parametrize("url", ["mirror/models.json", "ftp://a/b", "http://", "http://a:b/c"])
def test_what_is_no_registry_s_address_is_refused_at_once(url):
    with pytest.raises(InvalidRequestError, match=r"^firefox_registry: "):
        Translator(languages="pt", firefox_registry=url)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("firefox-enpt", "two languages"), ("firefox-en-xx", "two"), ("firefox-en-pt@v2", "SHA-256")],
)
def test_a_wrong_name_is_refused_before_anything_is_asked(name, cause):
    with pytest.raises(ModelError, match=cause):
        resolve(name)


def test_a_pin_takes_that_model_released_or_not_and_leaves_the_name_alone(registry, publish):
    released, nightly = hash_of(registry.entry("en-pt")), publish("base", "Nightly")
    assert fetched(f"firefox-en-pt@{nightly[:8].upper()}").name == nightly
    assert fetched().name == released
    assert "no model from en to pt with the hash 00000000" in refusal("firefox-en-pt@00000000")


def test_a_damaged_copy_is_fetched_again_and_never_swapped_for_another(registry, publish):
    folder = fetched()
    [model] = folder.glob("model*")
    whole = model.read_bytes()
    model.write_bytes(whole[:-1])
    publish("base")
    assert fetched() == folder and model.read_bytes() == whole
    shutil.rmtree(folder)
    publish("tiny")
    assert "pull --update" in refusal()
