"""The store that hosts share: a folder that each has mounted, or an S3 bucket."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import lru_cache
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote, urlsplit

from crewboard.domain.errors import Invalid, StorageError
from crewboard.domain.extras import extra
from crewboard.domain.text import one_line
from crewboard.network import proxies
from crewboard.settings import disk

_S3_OPTIONS = {
    "AWS_ACCESS_KEY_ID": "access_key_id",
    "AWS_SECRET_ACCESS_KEY": "secret_access_key",
    "AWS_SESSION_TOKEN": "session_token",
    "AWS_DEFAULT_REGION": "region",
    "AWS_REGION": "region",
    "AWS_ENDPOINT": "endpoint",
    "AWS_ENDPOINT_URL": "endpoint",
    "AWS_ENDPOINT_URL_S3": "endpoint",
    "AWS_VIRTUAL_HOSTED_STYLE_REQUEST": "virtual_hosted_style_request",
    "AWS_ROLE_ARN": "role_arn",
    "AWS_WEB_IDENTITY_TOKEN_FILE": "web_identity_token_file",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "container_credentials_relative_uri",
}
VARIABLES = tuple(_S3_OPTIONS)
_CREDENTIAL_HOSTS = "169.254.0.0/16"  # where a machine on AWS gets its role's keys, which no proxy can reach


def copy(source: IO[bytes], target: Path, *, once: bool = False) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with disk.whole(target, once=once) as file:
        shutil.copyfileobj(source, file)


def _failure(url: object, cause: object) -> StorageError:
    return StorageError(f"The file store {url} cannot be used: {one_line(str(cause), 400)}. Check KANBAN_FILES_URL.")


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root

    @contextmanager
    def _reached(self) -> Iterator[None]:
        if not self._root.is_dir():  # making it would hide a share that is not mounted
            raise _failure(self._root, "there is no such folder, so make or mount it")
        try:
            yield
        except OSError as error:
            raise _failure(self._root, error) from error

    def put(self, key: str, source: IO[bytes], *, once: bool = False) -> None:
        with self._reached():
            try:
                copy(source, self._root / key, once=once)
            except FileExistsError:
                if not once:
                    raise

    def get(self, key: str, target: Path) -> bool:
        with self._reached():
            if not (self._root / key).is_file():
                return False
            with (self._root / key).open("rb") as source:
                copy(source, target)
            return True

    def keys(self, prefix: str) -> list[str]:
        with self._reached():
            found = (path for path in (self._root / prefix).rglob("*") if not path.name.startswith(disk.DRAFT))
            return sorted(str(path.relative_to(self._root)) for path in found if path.is_file())

    def delete(self, prefix: str) -> None:
        with self._reached():
            if (self._root / prefix).exists():
                shutil.rmtree(self._root / prefix)

    def remove(self, keys: Sequence[str]) -> None:
        with self._reached():
            for key in keys:
                (self._root / key).unlink(missing_ok=True)


class Bucket:
    def __init__(self, url: str, options: dict[str, Any], proxy: proxies.Proxy | None) -> None:
        with extra("s3"):
            from obstore.store import S3Store

        self._url = url
        with self._reached():
            self._store = S3Store.from_url(
                url,
                client_options={
                    "allow_http": options.get("endpoint", "").startswith("http://"),
                    "timeout": "1h",
                    "read_timeout": "30s",
                    # Only a proxy of its own stops it from reading the environment's, so going direct excludes all.
                    "proxy_url": proxy.url if proxy else "http://127.0.0.1:0",
                    "proxy_excludes": _CREDENTIAL_HOSTS if proxy else "*,0.0.0.0/0,::/0",
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=20)},
                **addressed(url, options),
            )

    @contextmanager
    def _reached(self) -> Iterator[None]:
        from obstore.exceptions import BaseError

        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            raise _failure(self._url, str(error).partition("\n\nDebug source")[0]) from error

    def put(self, key: str, source: IO[bytes], *, once: bool = False) -> None:
        """Upload a file in parts. `once` keeps what is there already, but does not settle a race of two writers.

        A conditional put would, but it holds the whole file in memory, and Alibaba OSS refuses it.
        """
        with self._reached():
            if not (once and self._has(key)):
                self._store.put(quote(key), source)

    def _has(self, key: str) -> bool:
        try:
            self._store.head(quote(key))
        except FileNotFoundError:
            return False
        return True

    def get(self, key: str, target: Path) -> bool:
        with self._reached():
            try:
                found = self._store.get(quote(key))
            except FileNotFoundError as error:
                if "NoSuchBucket" in str(error):
                    raise
                return False
            target.parent.mkdir(parents=True, exist_ok=True)
            with disk.whole(target) as file:
                for chunk in found.stream():
                    file.write(chunk)
            return True

    def keys(self, prefix: str) -> list[str]:
        with self._reached():
            return sorted(unquote(found["path"]) for found in self._store.list(quote(prefix)).collect())

    def delete(self, prefix: str) -> None:
        self.remove(self.keys(prefix))

    def remove(self, keys: Sequence[str]) -> None:
        if keys:
            with self._reached():
                self._store.delete([*map(quote, keys)])


def addressed(url: str, options: dict[str, Any]) -> dict[str, Any]:
    """Return the options with the bucket in the endpoint's host name, for Alibaba OSS, which takes it nowhere else."""
    endpoint = urlsplit(options.get("endpoint", ""))
    if not (endpoint.hostname or "").endswith(".aliyuncs.com"):
        return options
    bucket = urlsplit(url).netloc
    host = endpoint.netloc.removeprefix(f"{bucket}.")
    return {**options, "endpoint": f"{endpoint.scheme}://{bucket}.{host}", "virtual_hosted_style_request": True}


Store = Folder | Bucket


def at(url: str, variables: Mapping[str, str]) -> Store:
    options = tuple(_options(variables).items())
    is_bucket = url.strip().lower().startswith("s3://")
    return _at(url.strip(), options, proxies.for_url(endpoint(variables), variables) if is_bucket else None)


def endpoint(variables: Mapping[str, str]) -> str:
    """Return the URL of the S3 service, to choose a route by."""
    options = _options(variables)
    return options.get("endpoint") or f"https://s3.{options.get('region', 'us-east-1')}.amazonaws.com"


def _options(variables: Mapping[str, str]) -> dict[str, str]:
    return {key: variables[name] for name, key in _S3_OPTIONS.items() if variables.get(name)}


@lru_cache(maxsize=4)
def _at(url: str, options: tuple[tuple[str, str], ...], proxy: proxies.Proxy | None) -> Store:
    if url.lower().startswith("s3://"):
        if not dict(options).get("endpoint", "https://").startswith(("http://", "https://")):
            raise Invalid("AWS_ENDPOINT_URL must start with https:// or http://.")
        if proxy and proxy.is_socks:
            raise Invalid(
                f"The S3 store cannot use {proxy}, which is SOCKS. "
                "Name an HTTP proxy in HTTPS_PROXY and HTTP_PROXY, or list the store's host in NO_PROXY."
            )
        return Bucket(f"s3{url[2:]}", dict(options), proxy)
    folder = Path(unquote(url[7:]) if url.lower().startswith("file://") else url).expanduser()
    if not folder.is_absolute():
        raise Invalid(f'KANBAN_FILES_URL is "{url}". Write s3://BUCKET/PREFIX, or the full path of a shared folder.')
    return Folder(folder)
