"""A real PostgreSQL server on loopback, started from the machine's programs."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg

from tests.support import needs


def programs():
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    if shutil.which("pg_config"):
        folders.insert(0, subprocess.run(["pg_config", "--bindir"], capture_output=True, text=True).stdout.strip())
    initdb = needs.program("initdb", "PostgreSQL (apt install postgresql, or brew install postgresql)", folders)
    return Path(initdb).resolve().parent


class Postgres:
    """It keeps its port and data between `stop` and `start`."""

    def __init__(self):
        self._programs, self._password = programs(), secrets.token_hex(12)
        self._folder = Path(tempfile.mkdtemp(prefix="crewboard-postgres-"))
        self._account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self._folder, nobody.pw_uid, nobody.pw_gid)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (self._folder / "password").write_text(self._password)
        (self._folder / "password").chmod(0o644)
        self._run("initdb", "--username=crew", "--pwfile=password", "--auth=md5", "--no-sync", "--no-locale", "-EUTF8")
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"listen_addresses = '127.0.0.1'\nport = {self.port}\nunix_socket_directories = ''\n")
            settings.write("fsync = off\nshared_buffers = 32MB\n")
        self.start()

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, **self._account)
        log = self._folder / "log"
        assert done.returncode == 0, done.stderr + (log.read_text() if log.exists() else "")

    def start(self):
        if not self.running:
            self._run("pg_ctl", "start", "--wait", "--log=log")

    def stop(self):
        if self.running:
            self._run("pg_ctl", "stop", "--wait", "--mode=fast")

    @property
    def running(self):
        return (self._folder / "data/postmaster.pid").exists()

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def url(self, database):
        return f"postgresql://crew:{self._password}@127.0.0.1:{self.port}/{database}?sslmode=disable&gssencmode=disable"

    def execute(self, sql):
        self.start()
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(sql)
