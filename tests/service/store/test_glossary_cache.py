from crossgaze.api import glossary_cache
from crossgaze.text.preprocess.glossary import Glossary
from tests.service.serving.harness import HELLO, running

PAIR = {"source_lang": "en", "target_lang": "de"}


def test_a_glossary_is_indexed_once_and_another_replica_s_change_counts_at_once(
    zoo, url, monkeypatch
):
    indexed, bundle = [], zoo.bundle("t5")
    monkeypatch.setattr(
        glossary_cache, "Glossary", lambda own: indexed.append(own) or Glossary(own)
    )
    with running(bundle, database=url) as first, running(bundle, database=url) as second:
        made = second.client.post(
            "/v2/glossaries", json=PAIR | {"name": "a", "entries": "cat\tKater"}
        )
        glossary = made.json()["glossary_id"]

        def translate():
            return first.client.post(
                "/v1/translate", json=HELLO | {"text": "The cat.", "glossary_id": glossary}
            )

        assert all("Kater" in translate().text for _ in range(3))
        assert len(indexed) == 1
        changed = PAIR | {"entries": "cat\tMieze"}
        second.client.put(f"/v3/glossaries/{glossary}/dictionaries", json=changed)
        assert "Mieze" in translate().text
        second.client.delete(f"/v2/glossaries/{glossary}")
        assert translate().status_code == 404


def test_layers_of_terms_match_as_one_glossary_does():
    lowest = Glossary({"cat": "Kater", "cat food bowl": "Napf", "US": "USA", "us": "uns"})
    layered = Glossary({"CAT": "Mieze"}, [Glossary({"cat": "Katze", "dog": "Hund"}), lowest])
    found = layered.matches("A cat, a dog and a cat food bowl for us in the US")
    assert [each.target for each in found] == ["Mieze", "Hund", "Napf", "uns", "USA"]
    assert Glossary({}, [lowest])
    assert not Glossary({}, [Glossary({})])
