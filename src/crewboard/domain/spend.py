"""Tokens and money."""

from dataclasses import dataclass

from crewboard.domain.text import count


@dataclass(slots=True)
class Spend:
    """What model requests used. The cost covers those whose price is known, and is None if none is."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __str__(self) -> str:
        price = "" if self.cost_usd is None else f", {dollars(self.cost_usd)}"
        return f"{count(self.requests, 'request')}, {count(self.tokens, 'token')}{price}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"
