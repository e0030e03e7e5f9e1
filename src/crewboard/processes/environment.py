"""The environment variables that every program started by a worker gets."""

import os
import sysconfig
from collections.abc import Mapping

from crewboard.settings.declared import INHERITED


def common_environment(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the variables that are safe to pass on, with a PATH that also has the system's and Python's programs."""
    allowed = {name: value for name, value in variables.items() if name in INHERITED or name.startswith("LC_")}
    folders = [*variables.get("PATH", "").split(os.pathsep), *os.defpath.split(os.pathsep)]
    path = os.pathsep.join(dict.fromkeys([*filter(None, folders), sysconfig.get_path("scripts")]))
    return {**allowed, "PATH": path}
