"""Which variables hold secrets. The home declares them; no name in the shell is guessed at."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

from crewboard.domain.errors import Invalid
from crewboard.domain.platforms import PROXY_VARIABLES
from crewboard.settings import providers
from crewboard.settings.config import OVERRIDES, SEARCH_KEYS, TRACE_ENDPOINTS, TRACE_HEADERS, TRACE_SWITCHES, Settings
from crewboard.settings.config_files import read_text
from crewboard.settings.home import Home
from crewboard.settings.masks import Masker
from crewboard.settings.platforms import PLATFORMS

_OWN_KEYS = frozenset(
    {*SEARCH_KEYS.values(), *TRACE_HEADERS}
    | {"KANBAN_DATABASE_URL", "KANBAN_DASHBOARD_TOKEN"}
    | {"GITHUB_TOKEN", "GITEA_TOKEN"}
    | {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
)

# What every worker gets.
INHERITED = frozenset(
    {"HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LANGUAGE"}
    | {"SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"}
    | {*PROXY_VARIABLES}
)
_OWN_SETTINGS = frozenset(
    {*OVERRIDES, *INHERITED, "KANBAN_HOME", "KANBAN_BOARD"}
    | {"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"}
    | {*TRACE_SWITCHES, "OTEL_SERVICE_NAME", "OTEL_RESOURCE_ATTRIBUTES"}
    | {"OTEL_TRACES_SAMPLER", "OTEL_TRACES_SAMPLER_ARG"}
    | {f"OTEL_EXPORTER_OTLP_{of}{name}" for of in ("", "TRACES_") for name in ("PROTOCOL", "TIMEOUT", "COMPRESSION")}
)
_LOCAL_ADDRESS = r"([a-z]+://)?(localhost|127\.0\.0\.1|0\.0\.0\.0)(:\d+)?/?"
_LONGEST_WORD = 12
_URL_PASSWORD = re.compile(r"(?:^|://)[^:/]*:(?!//)(.*)@")


def own_settings() -> frozenset[str]:
    """Return the variables that the product and its platforms read, and that hold no secret."""
    return _OWN_SETTINGS.union(*(platform.plain_variables for platform in PLATFORMS.working().values()))


def key_names(home: Home, settings: Settings) -> set[str]:
    """Return the variables that are known to hold a key, whether or not they are set."""
    of_profiles, _ = _named_by_profiles(home)
    return of_profiles | _keys_of_home(settings)


def _keys_of_home(settings: Settings) -> set[str]:
    keys = {*_OWN_KEYS, *providers.key_variables(), *filter(None, [settings.api_key_env])}
    return keys.union(*(platform.secret_variables for platform in PLATFORMS.working().values()))


def masker(home: Home, settings: Settings, *sources: Mapping[str, str]) -> Masker:
    """Return what masks the home's secrets, in the environment or in `sources`, all of whose names are declared."""
    keys, passed = _named_by_profiles(home)
    keys.update(_keys_of_home(settings))
    names = keys | passed.union(*sources).difference(own_settings(), settings.not_secret)
    found: list[str] = []
    words: list[tuple[str, str]] = []
    for variables in (os.environ, *sources):
        for name in names.union(PROXY_VARIABLES, OVERRIDES, TRACE_ENDPOINTS).intersection(variables):
            value = variables[name].strip()
            found += _header_values(value) if name in TRACE_HEADERS else url_passwords(value)
            words += [(name, password) for password in _URL_PASSWORD.findall(value)]
            is_placeholder = name in keys and is_ordinary(value)  # a local server's key is often "none" or "ollama"
            if name in names and not is_placeholder and not value.startswith("/"):
                words.append((name, value))
            if name in keys or (name in names and not is_ordinary(value)):
                found.append(value)
    return Masker(found, names, words)


def is_ordinary(value: str) -> bool:
    """Return whether it is a word such as "production", a path or a local address. Masking those would spoil text."""
    if value.startswith("/"):
        return os.path.exists(value.partition(os.pathsep)[0])
    return bool(re.fullmatch(rf"[a-z]{{1,{_LONGEST_WORD}}}|{_LOCAL_ADDRESS}", value))


def secrets_in(value: str) -> list[str]:
    """Return what to mask of a value that may or may not be a secret."""
    return [] if is_ordinary(value) else [value, *url_passwords(value)]


def url_passwords(value: str) -> list[str]:
    """Return the password of a URL, which a program may print by itself."""
    return [one for one in _URL_PASSWORD.findall(value) if not is_ordinary(one)]


def _header_values(headers: str) -> list[str]:
    """Return the credential in each header of a list such as `api-key=KEY,authorization=Bearer%20TOKEN`."""
    from urllib.parse import unquote

    written = (re.split(r"\s|%20", header.partition("=")[2].strip())[-1] for header in headers.split(","))
    return [form for value in written if not is_ordinary(value) for form in (value, unquote(value))]


def _named_by_profiles(home: Home) -> tuple[set[str], set[str]]:
    """Return the variables that profiles name as keys, and those that they pass to workers and MCP servers.

    Every command masks them, and cannot afford to parse each profile's TOML.
    """
    keys: set[str] = set()
    passed: set[str] = set()
    for text in _profile_texts(home):
        keys.update(re.findall(r"(?im)^\s*api[_-]key[_-]env\s*=\W*(\w+)", text))
        for listed in re.findall(r"""(?im)^\s*env\s*=\s*(\[[^\]]*|["'].*)""", text):
            passed.update(re.findall(r"\w+", re.sub("#.*", "", listed)))
        for servers in re.findall(r"(?ims)^[ \t\[]*mcp\b.*", text):
            passed.update(re.findall(r"\$\{(\w+)[:}]", servers))
    return keys, passed


def _profile_texts(home: Home) -> Iterator[str]:
    for folder in home.profiles.iterdir() if home.profiles.is_dir() else ():
        with suppress(Invalid):  # its own cards say what is wrong with it
            yield read_text(folder / "profile.toml")
