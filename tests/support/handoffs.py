"""Comparing hand-offs."""

import re


def timeless(hand_off):
    """The hand-off without the present time, which may move on between two readings."""
    return re.sub(r"Now: \w+ [\d-]+ [\d:]+", "Now:", hand_off)
