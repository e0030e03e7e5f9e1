"""Naming what is moved aside to the home's `removed` folder."""

import os
import time
from dataclasses import dataclass


@dataclass
class Removed:
    name: str
    moved_to: str

    def __str__(self) -> str:
        return f'Moved "{self.name}" to {self.moved_to}'


def removal_label(name: str) -> str:
    return f"{name[:8]}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
