"""Facts from a JSON schema or a JSON value. They are named by path, never by a schema's name."""

from tests.promises.compatibility import CONSTRAINTS

_JSON_TYPES = {
    type(None): "null",
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
}


def input_facts(path, schema, document):
    """What a caller may send. `document` is what a $ref points into."""
    forms = list(_forms(schema, document))
    kept = ("type", "enum", *CONSTRAINTS)
    fact = {"accepts": [{key: form[key] for key in kept if key in form} for form in forms]}
    if objects := [form for form in forms if "properties" in form]:
        fact["requires"] = sorted({name for form in objects for name in form.get("required", [])})
    fact["default"] = schema.get("default")
    facts = {path: fact}
    for step, inner in _children(forms):
        facts |= input_facts(path + step, inner, document)
    return facts


def output_facts(path, schema, document):
    """What a caller may get."""
    forms = list(_forms(schema, document))
    fact = {"gives": sorted({form["type"] for form in forms})}
    if values := [value for form in forms for value in form.get("enum", [])]:
        fact["values"] = values
    if always := sorted({name for form in forms for name in form.get("required", [])}):
        fact["always"] = always
    facts = {path: fact}
    for step, inner in _children(forms):
        facts |= output_facts(path + step, inner, document)
    return facts


def value_facts(path, *values):
    """The types in values that were really given."""
    facts = {path: {"gives": sorted({_JSON_TYPES[type(each)] for each in values})}}
    if items := [item for each in values if isinstance(each, list) for item in each]:
        facts |= value_facts(f"{path}[]", *items)
    objects = [each for each in values if isinstance(each, dict)]
    for name in {name for each in objects for name in each}:
        facts |= value_facts(f"{path}.{name}", *(each[name] for each in objects if name in each))
    return facts


def _forms(schema, document):
    """The members of a union, or the schema alone."""
    if "$ref" in schema:
        target = document
        for step in schema["$ref"].split("/")[1:]:
            target = target[step]
        yield from _forms(target, document)
    elif members := schema.get("anyOf") or schema.get("oneOf"):
        shared = {key: schema[key] for key in CONSTRAINTS if key in schema}
        for member in members:
            yield from (shared | form for form in _forms(member, document))
    elif "const" in schema:
        yield {"type": "any", "enum": [schema["const"]]} | schema
    else:
        yield {"type": "any"} | schema


def _children(forms):
    """The union of what the forms hold at each step inward."""
    children = {}
    for form in forms:
        inner = {f".{name}": each for name, each in form.get("properties", {}).items()}
        inner |= {f"[{index}]": each for index, each in enumerate(form.get("prefixItems", []))}
        inner |= {"[]": form.get("items"), ".*": form.get("additionalProperties")}
        for step, each in inner.items():
            if isinstance(each, dict):
                children.setdefault(step, []).append(each)
    return [
        (step, one if not more else {"anyOf": [one, *more]})
        for step, (one, *more) in children.items()
    ]
