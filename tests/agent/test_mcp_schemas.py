import json

import pytest
from jsonschema import Draft202012Validator

from crewboard.agent.mcp_schemas import Parameters, safe_name
from tests.support.tool_schemas import faults

TEXT = {"type": "string"}
NUMBER = {"type": "integer"}


def having(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


NODE = {"$ref": "#/$defs/node"}
TREE = {**having(top=NODE), "$defs": {"node": having("name", name=TEXT, below={"type": "array", "items": NODE})}}
EITHER = [having("id", id=NUMBER), having("url", url=TEXT, id=TEXT)]
ODD = [
    ({"type": "object", "anyOf": EITHER}, {"url": "u", "id": "a"}, {"id": []}),
    ({"oneOf": EITHER}, {"id": 1}, {"url": 1}),
    ({"allOf": [having("a", a=TEXT), having("b", b=NUMBER)]}, {"a": "x", "b": 1}, {"a": "x"}),
    ({"allOf": [{"oneOf": EITHER}, having("b", b=NUMBER)]}, {"id": 1, "b": 1}, {"id": 1}),
    ({**having(a=TEXT, b=TEXT), "anyOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": "x"}, {"a": 1}),
    ({"$ref": "#/definitions/a~1b", "definitions": {"a/b": having("a", a=TEXT)}}, {"a": "x"}, {}),
    (TREE, {"top": {"name": "a", "below": [{"name": "b", "below": []}]}}, {"top": {}}),
    (having(a=TEXT, b={"$ref": "#/properties/a"}, c={"$ref": "#/absent"}), {"b": "x", "c": 1}, {"b": 1}),
    ({}, {}, []),
    ({"properties": {"a": {"enum": ["x", 1]}, "b": {"const": "y"}, "c": True}}, {"a": 1, "c": [1]}, {"b": "z"}),
    (having(a={"type": "array"}, b={"type": "array", "items": [TEXT, NUMBER]}), {"a": [{}], "b": ["x", 1]}, {"a": 1}),
    (having(a={"type": ["string", "null"]}, b={**TEXT, "nullable": True}), {"a": None, "b": None}, {"a": 1}),
    ({"type": "object", "properties": {"a": {**TEXT, "required": True}}, "required": ["gone"]}, {}, {"a": 1}),
]


@pytest.mark.parametrize(("original", "right", "wrong"), ODD)
def test_odd_schema_becomes_one_that_providers_take_and_that_means_the_same(original, right, wrong):
    plain = Parameters(original).schema
    assert not list(faults({"name": "tool", "parameters": plain}))
    Draft202012Validator.check_schema(plain)
    assert Draft202012Validator(plain).is_valid(right)
    assert not Draft202012Validator(plain).is_valid(wrong)


def test_model_is_told_which_arguments_go_together():
    assert Parameters({"oneOf": EITHER}).schema["description"] == "Give id, or url."


def test_references_that_multiply_stay_small():
    levels = {str(n): having(**{key: {"$ref": f"#/$defs/{n + 1}"} for key in "abc"}) for n in range(30)}
    assert len(json.dumps(Parameters({"$ref": "#/$defs/0", "$defs": levels}).schema)) < 50_000


def test_odd_names_are_shown_plain_and_sent_as_they_were():
    names = ["filter[名]", "filter[姓]", "x" * 70]
    parameters = Parameters(having(*names, **dict.fromkeys(names, TEXT)))
    assert not list(faults({"name": safe_name("a.b" * 30), "parameters": parameters.schema}))
    assert parameters.for_server(dict.fromkeys(parameters.schema["required"], "v")) == dict.fromkeys(names, "v")


def test_json_text_and_nulls_are_undone_at_any_depth_but_not_where_they_are_meant():
    row = having(size=NUMBER, note=TEXT, due={"type": ["string", "null"]})
    parameters = Parameters(having(rows={"anyOf": [{"type": "array", "items": row}, {"type": "null"}]}, raw=TEXT))
    given = {"rows": json.dumps(['{"size": "2", "note": null, "due": null, "other": null}']), "raw": "{}"}
    assert parameters.for_server(given) == {"rows": [{"size": 2, "due": None, "other": None}], "raw": "{}"}
