"""A conversation's instructions, which a resumed run keeps as they were so that the provider's cache still holds."""

from collections.abc import Sequence
from hashlib import sha256

from pydantic_ai.messages import ModelMessage, ModelResponse

_KEY = "instructions"


class Instructions:
    """Only a digest of each line is saved, so a note that a person has removed does not live on in a transcript."""

    def __init__(self, sections: Sequence[str]) -> None:
        self._sections = [section for section in sections if section]
        self.refresh()

    def refresh(self) -> None:
        """Use the instructions as they are now."""
        self.text = "\n\n".join(self._sections)
        self._recorded = False

    def record(self, metadata: dict[str, object]) -> None:
        """Note the instructions in a reply's metadata, unless an earlier reply has them."""
        if not self._recorded:
            metadata[_KEY] = " ".join(map(_digest, self.text.split("\n")))
            self._recorded = True

    def restore(self, saved: Sequence[ModelMessage]) -> list[str]:
        """Go back to the saved messages' instructions, unless one of their lines has changed or gone.

        Return the sections that have grown since, which the model must then be told.
        """
        notes = [(message.metadata or {}).get(_KEY) for message in saved if isinstance(message, ModelResponse)]
        digests = next(filter(None, reversed(notes)), "").split()
        lines = {_digest(line): line for line in self.text.split("\n")}
        if not digests or not lines.keys() >= set(digests):
            return []
        self.text = "\n".join(lines[digest] for digest in digests)
        self._recorded = True
        return [section for section in self._sections if section not in self.text]


def _digest(line: str) -> str:
    return sha256(line.encode(errors="replace")).hexdigest()[:12]
