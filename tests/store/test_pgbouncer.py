import os
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from crewboard import Board
from crewboard.domain.errors import StorageError
from tests.support import needs
from tests.support.cli import until


@contextmanager
def pgbouncer(url, mode):
    """Yield the URL of a real PgBouncer in front of the database."""
    program = needs.program("pgbouncer", "PgBouncer (apt install pgbouncer)", ["/usr/sbin"])
    server = urlsplit(url)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "users").write_text(f'"{server.username}" "{server.password}"\n')
        Path(folder, "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = md5\nauth_file = users\npool_mode = {mode}\n"
        )
        account = ["--user=nobody"] if os.geteuid() == 0 else []  # it refuses to run as root
        with subprocess.Popen([program, "--quiet", *account, "pool.ini"], cwd=folder) as process:
            try:
                until(listening)
                yield url.replace(f":{server.port}/", f":{port}/")
            finally:
                process.kill()


def test_transaction_mode_is_refused_by_name(postgres_url, monkeypatch):
    with pgbouncer(postgres_url, "transaction") as url:
        monkeypatch.setenv("KANBAN_DATABASE_URL", url)
        for _ in range(3):  # the pool has more server sessions each time
            with Board() as board, pytest.raises(StorageError, match="pool_mode = session"):
                board.list()


def test_session_mode_works(postgres_url, monkeypatch):
    with pgbouncer(postgres_url, "session") as url:
        monkeypatch.setenv("KANBAN_DATABASE_URL", url)
        with Board() as board:
            for number in range(8):  # enough for statements to be prepared
                board.create(f"card {number}")
            assert len(board.list()) == 8
