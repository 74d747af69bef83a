from crossgaze.api.deepl import glossary_schemas as schemas


def test_dictionaries_may_come_as_the_flat_fields_of_a_form():
    form = {"name": "Pets"}
    for index, (target, entries) in enumerate([("de", "cat\tKatze"), ("fr", "cat\tchat")]):
        own = {"source_lang": "en", "target_lang": target, "entries": entries}
        form |= {f"dictionaries[{index}].{name}": value for name, value in own.items()}
    for kind in (schemas.DeepLNewV3Glossary, schemas.DeepLGlossaryChange):
        read = [(each.pair, each.entries) for each in kind.model_validate(form).dictionaries]
        assert read == [(("en", "de"), "cat\tKatze"), (("en", "fr"), "cat\tchat")]
