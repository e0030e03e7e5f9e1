"""Every change that is made to a model library's objects, to save repeated work."""

from typing import Any


def send_as_it_is(endpoint: Any, *fields: str) -> None:
    """Make OpenAI's SDK send these fields without walking them against its type hints. They are plain JSON already.

    That walk is most of a long run's cost per step. It does not enter `extra_body`, which is merged over the rest.
    """
    create = endpoint.create

    async def direct(**arguments: Any) -> Any:
        plain = {name: arguments[name] for name in fields if isinstance(arguments.get(name), list)}
        extra = {**plain, **(arguments.get("extra_body") or {})}
        return await create(**{**arguments, **{name: [] for name in plain}, "extra_body": extra})

    endpoint.create = direct
