"""A verb's parameters as a JSON schema, and validation against it. The agent's tools and MCP both use this."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from crewboard.calls.parameters import Parameter
from crewboard.calls.verb import Verb
from crewboard.domain.errors import Invalid
from crewboard.domain.records import Json


def arguments_model(verb: Verb, parameters: Iterable[Parameter]) -> type[BaseModel]:
    """Return a pydantic model with a field for each parameter."""
    fields: dict[str, Any] = {
        one.name: (one.annotation, Field(... if one.required else one.default, description=one.help))
        for one in parameters
    }
    title = verb.name.title().replace(" ", "").replace("-", "") + "Arguments"
    return create_model(title, __config__=ConfigDict(extra="forbid", allow_inf_nan=False), **fields)


class ToolSchema:
    """The arguments that a model may give a verb: those of `parameters` that are in `shown`."""

    def __init__(self, verb: Verb, parameters: Iterable[Parameter], shown: Sequence[str]) -> None:
        self._model = arguments_model(verb, (one for one in parameters if one.name in shown))

    def as_json(self) -> Json:
        """Return the schema without titles, and without references, which some clients cannot follow."""
        schema = self._model.model_json_schema()
        definitions = schema.pop("$defs", {})
        del schema["title"]
        for name, whole in schema["properties"].items():
            field = lean(whole)
            reference = field.pop("$ref", "").rpartition("/")[2]
            field = definitions.get(reference, {}) | field
            field.pop("title", None)
            schema["properties"][name] = field
        return schema

    def validate(self, arguments: Json) -> Json:
        """Return the arguments as their parameters' types, or raise pydantic's `ValidationError`."""
        # Many models write null for an argument that they mean to leave out.
        given = {name: value for name, value in arguments.items() if value is not None}
        valid = self._model.model_validate(given)
        return {name: getattr(valid, name) for name in given}


def lean(schema: Json) -> Json:
    """Drop "or null" and empty defaults from a field: every request would pay for them, and small models trip."""
    choices = [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]
    if len(choices) == 1:
        schema = {**choices[0], **schema, "anyOf": None}
    return {key: value for key, value in schema.items() if value or key not in ("anyOf", "default")}


def wrong_arguments(tool: str, takes: Iterable[str], faults: Iterable[Mapping[str, Any]]) -> Invalid:
    """Return the error that a model is shown for the `faults` of a pydantic validation."""
    named = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in faults)
    return Invalid(f"Wrong arguments. {named}. {tool} takes: {', '.join(takes) or 'none'}.")
