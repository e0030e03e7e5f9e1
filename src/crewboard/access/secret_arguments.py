"""Taking secrets out of what a verb is given, and telling the person so."""

from collections.abc import Mapping
from typing import Any

from crewboard.access.remarks import remark
from crewboard.domain.errors import Invalid
from crewboard.settings.current import CurrentSettings
from crewboard.settings.masks import MASK

# Parameters that are run or opened, and so would be broken by a mask.
_COMMANDS = ("verify", "check", "setup")
_PATHS = ("workspace", "branch", "path", "file", "artifacts", "attach")
_IF_NO_SECRET = "If it is no secret, name its variable in the setting not_secret."


class Masking:
    """Masks the arguments of one call, and remembers which secrets they held."""

    def __init__(self, current: CurrentSettings) -> None:
        self._current = current
        self._found: set[str] = set()

    def __call__(self, text: str) -> str:
        masked = self._current.mask(text)
        if masked != text:
            self._found.update(secret for secret in self._current.mask.secrets if secret in text)
        return masked

    def refuse_broken(self, arguments: Mapping[str, Any]) -> None:
        """Refuse a command or path that holds the mask. A chat message or workflow was masked before it got here."""
        for name, value in arguments.items():
            if name in _COMMANDS and MASK in str(value):
                raise Invalid(
                    f"The command holds {self._what()}, which is never stored. Write $NAME in its place, and pass "
                    f"that variable on: kanban profiles edit PROFILE --env NAME. {_IF_NO_SECRET}"
                )
            if name in _PATHS and MASK in str(value):
                raise Invalid(
                    f"The {name} holds {self._what()}, which is never stored. Use another name. {_IF_NO_SECRET}"
                )

    def tell(self) -> None:
        """Tell the caller which secrets were masked, if any were."""
        if self._found:
            remark(f"Your text held {self._what()}, which was stored as {MASK}. {_IF_NO_SECRET}")

    def _what(self) -> str:
        variables = self._current.variables
        names = sorted(name for name in self._current.mask.names if variables.get(name) in self._found)
        return f"the value of {', '.join(names)}" if names else "one of this home's secrets"
