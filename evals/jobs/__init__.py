"""The jobs. Each module here is one, and defines `JOB`."""

import importlib
import pkgutil

from evals.job import Job


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def load(name: str) -> Job:
    return importlib.import_module(f"{__name__}.{name}").JOB
