"""A real S3-compatible server on loopback: SeaweedFS."""

import json
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.support import needs
from tests.support.cli import until

BUCKET = "crew"
_INSTALLED = Path(__file__).parents[2] / ".venv/seaweedfs/bin"


class S3:
    """`variables` name its address and keys in full, so that no client looks for a cloud's own."""

    def __init__(self):
        install = "SeaweedFS (micromamba create -p .venv/seaweedfs -c conda-forge seaweedfs)"
        weed = needs.program("weed", install, [_INSTALLED])
        self._folder = Path(tempfile.mkdtemp(prefix="crewboard-s3-"))
        names = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]
        with ExitStack() as probes:
            ports = {n: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for n in names}
        self.port, key, secret = ports["s3.port"], secrets.token_hex(10), secrets.token_hex(20)
        self.variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": key,
            "AWS_SECRET_ACCESS_KEY": secret,
            "AWS_REGION": "us-east-1",
        }
        user = {"name": "crew", "credentials": [{"accessKey": key, "secretKey": secret}], "actions": ["Admin"]}
        (self._folder / "s3.json").write_text(json.dumps({"identities": [user]}))
        command = [weed, "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"]
        command += ["-s3", "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.peers=none"]
        command += ["-master.volumeSizeLimitMB=64", "-volume.max=32", "-volume.minFreeSpace=10MiB"]
        command += [f"-{part}.localSocket={self._folder}/{part}.sock" for part in ("filer", "s3")]
        command += [f"-{name}={port}" for name, port in ports.items()]
        with (self._folder / "log").open("w") as log:
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        try:
            self._make_bucket(key, secret)
        except BaseException:
            self.close()
            raise

    def _make_bucket(self, key, secret):
        client = S3Store(
            BUCKET,
            endpoint=self.variables["AWS_ENDPOINT_URL"],
            access_key_id=key,
            secret_access_key=secret,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )

        def written():  # an administrator's first write makes the bucket
            assert self._process.poll() is None, (self._folder / "log").read_text()
            try:
                return client.put("ready", b"yes")
            except (BaseError, OSError):
                return False

        until(written, "SeaweedFS", 60)

    def fresh(self):
        """The variables of a file store that no other test uses."""
        return {**self.variables, "KANBAN_FILES_URL": f"s3://{BUCKET}/{secrets.token_hex(6)}"}

    def close(self):
        self._process.kill()
        self._process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)
