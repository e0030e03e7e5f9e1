"""Tokens and money."""

import re
from typing import Literal

from crewboard.domain.errors import Invalid
from crewboard.domain.lazy_dataclasses import dataclass, field_names
from crewboard.domain.text import phrase

Period = Literal["7d", "30d", "90d"]  # whole days, ending with today
DAYS: dict[str, int] = {"7d": 7, "30d": 30, "90d": 90}


@dataclass(slots=True)
class Spend:
    """What model requests used. The cost covers those whose price is known, and is None if none is."""

    requests: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = None
    cached_tokens: int = 0  # those of the input that the provider read from its cache
    unknown_requests: int = 0  # those whose tokens an outside agent did not report
    unpriced_tokens: int = 0  # in a sum, those of the tokens whose price is not known

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    @property
    def tokens_beyond_cost(self) -> int:
        """The tokens that the cost does not cover: all of them, if there is no cost."""
        return self.tokens if self.cost_usd is None else self.unpriced_tokens

    def __str__(self) -> str:
        price = "" if self.cost_usd is None else f", {dollars(self.cost_usd)}"
        if price and self.unpriced_tokens:
            price = phrase("{price} and {count:,} tokens of unknown price", price=price, count=self.unpriced_tokens)
        cached = phrase(" ({tokens:,} cached)", tokens=self.cached_tokens) if self.cached_tokens else ""
        requests = phrase("1 request") if self.requests == 1 else phrase("{count:,} requests", count=self.requests)
        tokens = phrase("1 token") if self.tokens == 1 else phrase("{count:,} tokens", count=self.tokens)
        if self.unknown_requests and not self.tokens:
            tokens = phrase("tokens unknown") if price else phrase("tokens and cost unknown")
        elif self.unknown_requests:
            requests = phrase("{requests} ({count:,} of unknown size)", requests=requests, count=self.unknown_requests)
        return phrase(
            "{requests}, {tokens}{cached}{price}", requests=requests, tokens=tokens, cached=cached, price=price
        )


def together(spends: list[Spend]) -> Spend:
    costs = [one.cost_usd for one in spends if one.cost_usd is not None]
    counts = [name for name in field_names(Spend) if name != "cost_usd"]
    sums = {name: sum(getattr(one, name) for one in spends) for name in counts}
    sums["unpriced_tokens"] = sum(one.tokens_beyond_cost for one in spends)
    return Spend(cost_usd=sum(costs) if costs else None, **sums)


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}"


def budget(text: str | float) -> tuple[float | None, int | None]:
    """Read a budget in dollars ("5", "$5", "5 USD") or tokens ("500k", "2M", "8000 tokens")."""
    import unicodedata

    typed = unicodedata.normalize("NFKC", str(text)).strip().lower()
    number = r"(\d{1,12}(?:\.\d+)?|\.\d+)"
    match = re.fullmatch(rf"\$?\s*{number}\s*(usd|\$)?", typed)
    if match and float(match[1]):
        return float(match[1]), None
    match = re.fullmatch(rf"{number}\s*([km]?)\s*(tokens?)?", typed)
    tokens = round(float(match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2]]) if match else 0
    if tokens:
        return None, tokens
    raise Invalid(
        phrase(
            '"{text}" is not a budget. Write dollars like 5 or 0.50, or tokens like 500k or 2M.', text=str(text)[:40]
        )
    )
