"""What a reply costs at the prices that a profile gives."""

from pydantic_ai.usage import RequestUsage

from crewboard.profiles.profile import Profile

_CACHED_SHARE = 0.25  # of the input price. Most providers charge a tenth or a fifth, and a few charge half
_WRITE_SHARE = 1.25  # what Anthropic and Alibaba charge for putting a token in the cache


def cached_tokens(usage: RequestUsage) -> int:
    """Return how many of the input tokens were read from the cache, whatever a faulty server reports."""
    return max(min(usage.cache_read_tokens, usage.input_tokens), 0)


def cost(profile: Profile, usage: RequestUsage) -> float:
    """Return the price in US dollars."""
    input_usd = profile.input_usd or 0
    cached_usd = input_usd * _CACHED_SHARE if profile.cached_usd is None else profile.cached_usd
    cached = cached_tokens(usage)
    written = max(min(usage.cache_write_tokens, usage.input_tokens - cached), 0)
    plain = usage.input_tokens - cached - written
    input_cost = (plain + written * _WRITE_SHARE) * input_usd + cached * cached_usd
    return (input_cost + usage.output_tokens * (profile.output_usd or 0)) / 1e6
