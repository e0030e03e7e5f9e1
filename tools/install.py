"""Run `uv pip install` with these arguments in this Python's environment, from the sources that pip is set to use.

uv is many times faster than pip, but reads none of its settings.
"""

import ast
import os
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

CONSTRAINTS = Path(__file__).parents[1] / "constraints.txt"
UNPACKED_PIP = Path(sys.prefix, "unpacked-pip")
PIP = [sys.executable, str(UNPACKED_PIP / "pip"), "--disable-pip-version-check"]
UV = Path(sys.executable).with_name("uv")
SECTIONS = ("global", "install", ":env:")  # a later one overrides an earlier one
VARIABLES = {
    "index-url": "UV_DEFAULT_INDEX",
    "extra-index-url": "UV_INDEX",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "proxy": "HTTPS_PROXY",
}


def unpack_pip() -> None:
    """Unpack the pip that comes with Python. `ensurepip` would install it, but takes as long as all the rest."""
    folders = [sysconfig.get_config_var("WHEEL_PKG_DIR"), Path(sysconfig.get_path("stdlib"), "ensurepip/_bundled")]
    wheels = [wheel for folder in folders if folder for wheel in Path(folder).glob("pip-*.whl")]
    if not wheels:
        package = f"python{sysconfig.get_python_version()}-venv"
        sys.exit(f"This Python comes without pip. On Debian or Ubuntu: sudo apt install {package}")
    with zipfile.ZipFile(wheels[0]) as wheel:
        wheel.extractall(UNPACKED_PIP)


def install_uv() -> None:
    if not (UV.exists() and UNPACKED_PIP.exists()):
        unpack_pip()
        subprocess.run([*PIP, "install", "--quiet", "--constraint", CONSTRAINTS, "uv"], check=True)


def pip_settings() -> dict[str, str]:
    """Return the settings that `pip install` would take from its files and the environment."""
    listing = subprocess.check_output([*PIP, "config", "list"], text=True)
    lines = [line.split("=", 1) for line in listing.splitlines()]
    return {
        name.removeprefix(f"{section}."): ast.literal_eval(value)
        for section in SECTIONS
        for name, value in lines
        if name.startswith(f"{section}.")
    }


def uv_variables(settings: dict[str, str]) -> dict[str, str]:
    """Say the same to uv. Addresses can hold passwords, so they stay off the command line."""
    variables = {"UV_INDEX_STRATEGY": "unsafe-best-match", "UV_SYSTEM_CERTS": "true"}  # as pip does
    for name, variable in VARIABLES.items():
        separator = "," if name == "find-links" else " "
        if values := settings.get(name, "").split():
            variables[variable] = separator.join(values)
    return variables


def uv_environment() -> dict[str, str]:
    """Return the environment in which to run `UV`, which is installed if it is missing."""
    install_uv()
    return os.environ | uv_variables(pip_settings())


def main(arguments: list[str]) -> None:
    install_uv()
    settings = pip_settings()
    files = [CONSTRAINTS, *settings.get("constraint", "").split()]
    options = [f"--constraints={file}" for file in files]
    if settings.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        options.append("--no-index")
    command = [str(UV), "pip", "install", "--quiet", "--python", sys.executable, *options, *arguments]
    os.execve(UV, command, os.environ | uv_variables(settings))


if __name__ == "__main__":
    main(sys.argv[1:])
