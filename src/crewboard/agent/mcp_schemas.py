"""Rewriting an MCP tool's JSON schema in the plain form that every provider takes, and fitting arguments to it.

The plain form has no references, an object at its root, and either a `type` or an `anyOf` at every other place.
It may allow more than the original, never less: the server checks its own arguments.
"""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import unquote
from zlib import crc32

from crewboard.domain.records import Json

NAME_CHARS = 64  # the providers' limit
MOST_REFERENCES = 80  # references that share their targets can multiply without end

_KEPT = (
    *("type", "description", "enum", "default", "format", "pattern"),
    *("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"),
)
_TYPES = {
    str: "string",
    bool: "boolean",
    int: "integer",
    float: "number",
    dict: "object",
    list: "array",
    type(None): "null",
}
_ANY_BUT_ARRAY: list[Json] = [{"type": name} for name in ("string", "number", "boolean", "object", "null")]
_ANYTHING = [*_ANY_BUT_ARRAY, {"type": "array", "items": {"anyOf": _ANY_BUT_ARRAY}}]


def safe_name(name: str) -> str:
    """Return a name that providers take for a tool or an argument. Different names stay different."""
    if re.fullmatch(rf"[\w-]{{1,{NAME_CHARS}}}", name, re.ASCII):
        return name
    return re.sub(r"[^\w-]", "_", name, flags=re.ASCII)[: NAME_CHARS - 9] + f"_{crc32(name.encode()):08x}"


class Parameters:
    """A tool's parameters as the model is shown them, and the way back to what the server expects."""

    def __init__(self, original: Json) -> None:
        self._plain = _one_object(_Rewriter(original).plain(original, ("#",)))
        self._names = {safe_name(name): name for name in self._plain["properties"]}
        self.schema = {
            **self._plain,
            "properties": {safe_name(name): one for name, one in self._plain["properties"].items()},
        }
        if "required" in self._plain:
            self.schema["required"] = [safe_name(name) for name in self._plain["required"]]

    def for_server(self, arguments: Json) -> Json:
        named = {self._names.get(name, name): value for name, value in arguments.items()}
        return dict(_fitted(named, self._plain))


class _Rewriter:
    def __init__(self, root: Json) -> None:
        self._root = root
        self._followed = 0

    def plain(self, schema: Any, inside: tuple[str, ...]) -> Json:
        """Return the plain form. `inside` holds the references that led here."""
        forms = [one for form, within in self._forms(schema, inside) for one in self._typed(form, within)]
        if len(forms) == 1:
            return forms[0]
        about = {key: schema[key] for key in ("description", "default") if isinstance(schema, dict) and key in schema}
        distinct = {json.dumps(form): _without(form, about) for form in forms}
        return {**about, "anyOf": list(distinct.values())}

    def _forms(self, schema: Any, inside: tuple[str, ...]) -> list[tuple[Json, tuple[str, ...]]]:
        """Return the alternatives that a schema allows, each with no reference or combination at its top."""
        if not isinstance(schema, dict):
            return [({}, inside)]
        rest = dict(schema)
        reference = rest.pop("$ref", None)
        if isinstance(reference, str):
            return self._forms(_both(self._target(reference, inside), rest), (*inside, reference))
        if parts := _listed(rest.pop("allOf", None)):
            for part in parts:
                form, inside = self._joined(part, inside)
                rest = _both(form, rest)
            return self._forms(rest, inside)
        for keyword in ("anyOf", "oneOf"):
            if options := _listed(rest.pop(keyword, None)):
                return [form for option in options for form in self._forms(_both(rest, option), inside)]
        return [(rest, inside)]

    def _joined(self, part: Any, inside: tuple[str, ...]) -> tuple[Json, tuple[str, ...]]:
        """Return a part of an `allOf` as one schema that can be merged with the others."""
        forms = self._forms(part, inside)
        if len(forms) == 1:
            return forms[0]
        return {"anyOf": [form for form, _ in forms]}, tuple({name for _, names in forms for name in names})

    def _target(self, reference: str, inside: tuple[str, ...]) -> Json:
        """Return what a reference points to. Of one that recurs, only the type is kept."""
        target: Any = self._root
        try:
            for step in unquote(reference).split("/")[1:]:
                key = step.replace("~1", "/").replace("~0", "~")
                target = target[int(key) if isinstance(target, list) else key]
        except (LookupError, TypeError, ValueError):
            return {}
        if not (reference.startswith("#") and isinstance(target, dict)):
            return {}
        self._followed += 1
        if reference in inside or self._followed > MOST_REFERENCES:
            return {key: target[key] for key in ("type", "description") if key in target}
        return target

    def _typed(self, form: Json, inside: tuple[str, ...]) -> list[Json]:
        """Return a plain schema for each type that one alternative allows."""
        if "const" in form:
            form = {**form, "enum": [form["const"]]}
        kinds = _kinds(form)
        if not kinds:
            return _ANYTHING
        found = []
        for kind in kinds:
            plain = {key: form[key] for key in _KEPT if form.get(key) is not None} | {"type": kind}
            if kind == "null":
                plain = {"type": kind}
            elif kind == "object":
                plain |= self._members(form, inside)
            elif kind == "array":
                items = form.get("prefixItems") or form.get("items")
                plain["items"] = self.plain({"anyOf": items} if isinstance(items, list) else items, inside)
            if "enum" in plain:
                plain["enum"] = [value for value in _listed(plain["enum"]) if _is(value, kind)]
            found.append(_without(plain, {"enum": []}))
        return found

    def _members(self, form: Json, inside: tuple[str, ...]) -> Json:
        properties = {name: self.plain(one, inside) for name, one in _properties(form).items()}
        members: Json = {"properties": properties}
        if required := [name for name in properties if name in _listed(form.get("required"))]:
            members["required"] = required
        others = form.get("additionalProperties")
        if others is True:
            members["additionalProperties"] = True
        elif others:
            members["additionalProperties"] = self.plain(others, inside)
        return members


def _kinds(form: Json) -> list[str]:
    """Return the types that a schema names or implies."""
    given = form.get("type")
    kinds = [kind for kind in _listed(given) or [given] if kind in _TYPES.values()]
    if not kinds:
        kinds = [_TYPES[type(value)] for value in _listed(form.get("enum"))]
        kinds += [kind for key, kind in (("properties", "object"), ("items", "array")) if key in form]
    if kinds and form.get("nullable"):
        kinds.append("null")
    return list(dict.fromkeys(kinds))


def _is(value: Any, kind: str) -> bool:
    return _TYPES[type(value)] == kind or (kind == "number" and type(value) is int)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _properties(schema: Json) -> Json:
    found = schema.get("properties")
    return found if isinstance(found, dict) else {}


def _without(schema: Json, pairs: Json) -> Json:
    return {key: value for key, value in schema.items() if (key, value) not in pairs.items()}


def _both(first: Json, second: Any) -> Json:
    """Return one schema with the demands of two. Where they differ, the second counts."""
    if not isinstance(second, dict):
        return first
    merged = first | second
    if _properties(first) and _properties(second):
        merged["properties"] = _properties(first) | _properties(second)
        for name, one in _properties(first).items():
            if isinstance(one, dict):
                merged["properties"][name] = _both(one, merged["properties"][name])
    merged["required"] = _listed(first.get("required")) + _listed(second.get("required"))
    return merged


def _alternatives(plain: Json) -> list[Json]:
    return list(plain.get("anyOf", [plain]))


def _one_object(plain: Json) -> Json:
    """Return a root that has the properties of all its alternatives, and requires what each of them does."""
    objects = [form for form in _alternatives(plain) if form["type"] == "object"]
    if len(objects) < 2:
        return {"type": "object", "properties": {}, **next(iter(objects), {})}
    choices: dict[str, list[Json]] = {}
    for form in objects:
        for name, one in _properties(form).items():
            known = choices.setdefault(name, [])
            if one not in known:
                known.append(one)
    properties = {name: _either(schemas) for name, schemas in choices.items()}
    groups = [form.get("required", []) for form in objects]
    required = [name for name in properties if all(name in group for group in groups)]
    root: Json = {"type": "object", "properties": properties, "required": required}
    if all(group != required for group in groups):
        root["description"] = "Give " + ", or ".join(" and ".join(map(safe_name, group)) for group in groups) + "."
    return root


def _either(schemas: list[Json]) -> Json:
    if len(schemas) == 1:
        return schemas[0]
    return {"anyOf": [form for schema in schemas for form in _alternatives(schema)]}


def _fitted(value: Any, plain: Json) -> Any:
    """Undo, at any depth, two habits of models: a value sent as JSON text, and null for one that is left out."""
    forms = _alternatives(plain)
    if isinstance(value, str) and not _allows(plain, value):
        with suppress(ValueError):
            parsed = json.loads(value)
            value = parsed if _allows(plain, parsed) else value
    fitting = [form for form in forms if _is(value, form["type"])]
    if isinstance(value, list) and fitting:
        return [_fitted(item, _either([form["items"] for form in fitting])) for item in value]
    if not isinstance(value, dict):
        return value
    members = {}
    for name, member in value.items():
        schemas = [_properties(form)[name] for form in fitting if name in _properties(form)]
        if not schemas:
            members[name] = member
        elif member is not None or _allows(_either(schemas), None):
            members[name] = _fitted(member, _either(schemas))
    return members


def _allows(plain: Json, value: Any) -> bool:
    return any(_is(value, form["type"]) for form in _alternatives(plain))
