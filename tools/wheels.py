"""Check that every pinned dependency, with all extras, has a wheel for each platform, so that nothing is compiled."""

import subprocess
import sys
from itertools import product

from tools.install import CONSTRAINTS, UV, uv_environment

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
PLATFORMS = ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "x86_64-apple-darwin", "aarch64-apple-darwin")
OLDEST_MACOS = "15.0"
RESOLVE = [UV, "pip", "compile", "--quiet", "pyproject.toml", "--extra=all", "--only-binary=:all:"]


def main() -> None:
    environment = uv_environment() | {"MACOSX_DEPLOYMENT_TARGET": OLDEST_MACOS}
    failed = []
    for python, platform in product(PYTHONS, PLATFORMS):
        target = [f"--python-version={python}", f"--python-platform={platform}", f"--constraints={CONSTRAINTS}"]
        if subprocess.run([*RESOLVE, *target], env=environment, stdout=subprocess.DEVNULL).returncode:
            failed.append(f"Python {python} on {platform}")
    if failed:
        sys.exit(f"Wheels are missing for {', '.join(failed)}.")


if __name__ == "__main__":
    main()
