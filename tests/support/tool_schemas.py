"""What real providers refuse in a tool's definition, for a scripted model to refuse too."""

import re

from tests.support.model import error

NAME = r"[a-zA-Z0-9_-]{1,64}"


def refusing_odd_tools(script):
    """Answer 400, as the strictest provider would, to a request with a tool that it cannot take."""

    def served(request):
        found = [fault for tool in request.body.get("tools", []) for fault in faults(tool["function"])]
        return error(400, found[0]) if found else script(request)

    return served


def faults(function):
    schema = function["parameters"]
    for name in (function["name"], *schema.get("properties", {})):
        if not re.fullmatch(NAME, name):
            yield f"{name} should match pattern {NAME}"
    if schema.keys() & {"anyOf", "oneOf", "allOf"}:
        yield "input_schema does not support oneOf, allOf, or anyOf at the top level"
    if schema.get("type") != "object" or "properties" not in schema:
        yield "the schema must be an object with properties"
    yield from _inner_faults(schema)


def _inner_faults(schema):
    if "$ref" in schema:
        yield "references are not supported"
    if ("type" in schema) == ("anyOf" in schema):
        yield "give either a type or anyOf"
    if schema.get("type") == "array" and not isinstance(schema.get("items"), dict):
        yield "array schema missing items"
    items = [schema["items"]] if isinstance(schema.get("items"), dict) else []
    for inner in (*schema.get("properties", {}).values(), *schema.get("anyOf", []), *items):
        yield from _inner_faults(inner)
