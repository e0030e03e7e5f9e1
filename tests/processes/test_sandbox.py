"""One suite for every back end. The last test runs it again under Docker's filter, as root and as an ordinary user."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from pathlib import Path

import psutil
import pytest

from crewboard.processes import sandbox
from crewboard.processes.background import Process
from crewboard.processes.sandbox import back_ends, bubblewrap, landlock, unprivileged
from crewboard.processes.sandbox.warden import ruleset
from tests.support import needs
from tests.support.cli import until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="These are the back ends of Linux.")
_search_once = cache(unprivileged.private_below)


@pytest.fixture(params=["chosen", "landlock-4"])
def box(request, tmp_path, monkeypatch):
    """A sandbox of the back end that this machine chooses, and of Landlock as Ubuntu 24.04 has it."""
    if request.param != "chosen":
        if ruleset.version() < 4:
            pytest.skip("This kernel's Landlock is too old.")
        monkeypatch.setattr(back_ends, "in_use", lambda: landlock)
        monkeypatch.setattr(ruleset, "version", lambda: 4)
    monkeypatch.setattr(unprivileged, "private_below", _search_once)
    for name in ("home/work", "run/temporary", "outside"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "outside/file").write_text("outside")
    path = {"PATH": f"{Path(sys.executable).parent}:{os.defpath}"}
    return sandbox.Sandbox(tmp_path / "home/work", tmp_path / "run/temporary", path, tmp_path / "home")


def run(box, command):
    return sandbox.run(box, command, seconds=60)


def test_colours_take_no_room_in_the_output(box):
    command = r"printf '\e[3'; sleep 0.2; printf '1mfailed'; printf '\e[32m.\e[0m%.0s' $(seq 9000)"
    assert run(box, command).output == "failed" + "." * 9000


def succeeding(box, *statements):
    """Return those Python statements that raise no OSError in the sandbox."""
    lines = ["import os, resource, fcntl; from socket import *"]
    lines += [f"try: {one}; print({index})\nexcept OSError: pass" for index, one in enumerate(statements)]
    (box.temporary / "tries.py").write_text("\n".join(lines))
    code, output = run(box, "python $TMPDIR/tries.py")
    assert code == 0, output
    return [statements[int(index)] for index in output.split()]


def test_ordinary_work_succeeds(box):
    (box.workspace / "work.py").write_text(
        "import asyncio, multiprocessing, socket\n"
        "if __name__ == '__main__':\n"
        "    asyncio.run(asyncio.sleep(0))\n"
        "    with multiprocessing.Pool(1) as pool, socket.create_server('s', family=socket.AF_UNIX):\n"
        "        socket.socket(socket.AF_UNIX).connect('s')\n"
        "        print(pool.map(abs, [-1]))\n"
        "    with socket.create_server(('', 0)) as server:\n"
        "        socket.create_connection(('localhost', server.getsockname()[1]), 30).send(b'hi')\n"
        "        print(server.accept()[0].recv(2))\n"
    )
    script = """set -e; mkdir -p a/b; echo 'echo 好' > a/b/x; chmod +x a/b/x; touch -d 2001-01-01 a/b/x; ln -s b a/l
    tar cf t a; rm -r a; tar xf t; cp -a a c; mv c/b/x $TMPDIR; $TMPDIR/x; date -r a/l/x +%Y; cat <(echo piped)
    git init -q; git add a; git -c user.name=A -c user.email=a@b commit -qm m; echo err > /dev/stderr
    sleep 600 & kill $!; wait; timeout 0.1 sleep 600 || echo $?; python work.py; exit 3"""
    assert run(box, script) == (3, "好\n2001\npiped\nerr\n124\n[1]\nb'hi'\n")


def test_a_readable_file_cannot_be_changed_in_any_way(box, tmp_path):
    file = tmp_path / "outside/file"
    (box.workspace / "link").symlink_to(file)
    before = file.stat()
    changes = [f"os.chmod('{file}', 0o777)", "os.chmod('link', 0o777)", "os.fchmod(os.open('link', 0), 0o777)"]
    changes += ["os.utime('link', (1, 1))", "os.chown('link', -1, os.getgid())", "os.setxattr('link', 'user.a', b'')"]
    changes += ["os.truncate('link', 0)", "os.open('link', os.O_TRUNC)", "open('link', 'a')", f"os.remove('{file}')"]
    changes += [f"os.link('{file}', 'hard')", "open('/proc/sys/vm/swappiness', 'a')"]
    assert succeeding(replace(box, readable=[file.parent]), "open('link')", *changes) == ["open('link')"]
    assert file.stat().st_ctime_ns == before.st_ctime_ns


def test_a_hidden_folder_inside_a_readable_one_is_neither_read_nor_listed(box, tmp_path):
    (tmp_path / "home/.env").write_text("key")
    (tmp_path / "open").write_text("open\n")
    wide = replace(box, readable=[tmp_path], hidden=[tmp_path / "outside"])
    script = f"exec 2>&-; cd {tmp_path}; cat open home/.env outside/file; ls outside; ls -A home | grep env"
    assert run(wide, script).output == "open\n"


def test_all_of_a_workspace_is_writable_but_for_its_git_folder(box):
    (box.workspace / ".git/hooks").mkdir(parents=True)
    (box.workspace / ".git/config").write_text("kept")
    box = replace(box, readable=[box.workspace / ".git"])
    work = """set -e; umask 27; echo a > $TMPDIR/f; mv $TMPDIR/f .; sed -i s/a/b/ f; mkdir -p d/e; mv f d/e
    ln -s d/e l; cat l/f; stat -c %a d; rm -r d l"""
    assert run(box, work) == (0, "b\n750\n")
    allowed = ["os.symlink('.git', 'g')", "os.symlink('.git/config', 'c')", "open('x', 'w')", "open('c')"]
    changes = ["open('g/hooks/h', 'w')", "open('c', 'w')", "os.rename('.git', 'm')", "os.rename('x', 'g/config')"]
    changes += ["os.link('.git/config', 'h')", "os.symlink('../../x', 'g/hooks/h')", "os.rmdir('.git/hooks/')"]
    changes += ["os.chmod('c', 0o777)", "os.remove('g/config')", "os.mkdir('.git/./n')", "os.rename('g/hooks/..', 'm')"]
    assert succeeding(box, *allowed, *changes) == allowed

    (box.workspace / "app/.git").mkdir(parents=True)
    box = replace(box, readable=[box.workspace / "app/.git"])
    assert succeeding(box, "open('app/work', 'w')", "open('app/.git/hook', 'w')") == ["open('app/work', 'w')"]
    assert not succeeding(box, "os.rename('app', 'moved') or open('moved/.git/hook', 'w')")


@pytest.mark.parametrize("network", [False, True])
def test_the_hosts_sockets_are_out_of_reach(box, tmp_path, network):
    with ExitStack() as stack:

        def serving(family, kind, address):
            server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
            return repr(server.getsockname())

        tcp = serving(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        stack.callback(os.chdir, os.getcwd())
        os.chdir(tmp_path / "outside")
        serving(socket.AF_UNIX, socket.SOCK_STREAM, "s")
        serving(socket.AF_UNIX, socket.SOCK_DGRAM, "d")
        there = f"os.chdir('{tmp_path}/outside')"
        online = [f"socket().connect({tcp})"]
        never = [f"{there}; socket(AF_UNIX).connect('s')", f"{there}; socketpair(type=SOCK_DGRAM)[0].sendto(b'', 'd')"]
        if not network:
            abstract = serving(socket.AF_UNIX, socket.SOCK_STREAM, "")
            never += [f"socket(AF_UNIX).connect({abstract})", f"socket().sendto(b'x', MSG_FASTOPEN, {tcp})"]
        box = replace(box, network=network)
        assert succeeding(box, *online, *never) == (online if network else [])
        run(box, f"echo x > /dev/udp/127.0.0.1/{udp.getsockname()[1]}")
        udp.sendto(b"end", udp.getsockname())
        assert udp.recv(9) == (b"x\n" if network else b"end")


def test_other_processes_are_out_of_reach_and_it_has_no_capability(box):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        tries = [f"os.kill({other.pid}, 0)", f"os.killpg({other.pid}, 0)", f"os.setpriority(0, {other.pid}, 19)"]
        tries += [f"open('/proc/{other.pid}/{name}', 'rb').read(1)" for name in ("environ", "mem")]
        tries += [f"resource.prlimit({other.pid}, resource.RLIMIT_CORE, (0, 0))", "open('/etc/shadow')"]
        tries += [f"fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, {other.pid})"]
        assert succeeding(box, *tries) == []
    assert run(box, "grep CapEff /proc/self/status").output.split() == ["CapEff:", "0" * 16]


def test_a_command_has_terminals_of_its_own(box):
    (box.workspace / "talk.py").write_text(
        "import os, pty\n"
        "for _ in range(100):\n"
        "    for end in os.openpty(): os.close(end)\n"
        "pid, screen = pty.fork()\n"
        "if not pid: os.execlp('sh', 'sh', '-c', 'test -t 0 && echo hello > /dev/tty; read line')\n"
        "print(os.read(screen, 5).decode())\n"
    )
    assert run(box, "python talk.py") == (0, "hello\n")


def test_the_users_terminal_stays_closed_even_under_a_name_that_the_command_had(box):
    (box.workspace / "wait.py").write_text(
        "import os, time\n"
        "for end in [end for _ in range(8) for end in os.openpty()]: os.close(end)\n"
        "print('closed', flush=True)\n"
        "while not os.path.islink('name'): time.sleep(0.05)\n"
        "for flags in (os.O_RDWR, os.O_RDONLY):\n"
        "    try: os.open(os.readlink('name'), flags)\n"
        "    except OSError: print('refused')\n"
    )
    waiting = Process(box, "python wait.py")
    waiting.wait(60, "closed")
    with ExitStack() as stack:
        ends = os.openpty()
        for end in ends:
            stack.callback(os.close, end)
        (box.workspace / "name").symlink_to(os.ttyname(ends[1]))
        waiting.wait(60, "")
    assert waiting.take(str) == (0, "closed\nrefused\nrefused\n")


def test_later_commands_reach_a_server_of_their_own_run_only(box):
    serve = "import socket; s = socket.create_server(('127.0.0.1', 0)); print(s.getsockname()[1], flush=True)"
    with ExitStack() as stack:
        joined = sandbox.with_loopback(box, stack)
        server = Process(joined, f'python -c "{serve}; import time; time.sleep(600)"')
        stack.callback(server.stop)
        server.wait(60, "\n")
        connect = f"echo > /dev/tcp/127.0.0.1/{int(server.take(str)[1])}"
        assert (run(joined, connect).code, run(box, connect).code) == (0, 1)


def test_a_program_on_pipes_takes_its_processes_with_it(box, tmp_path):
    nap = f"602.{os.getpid()}"

    def naps():
        return any(one.info["cmdline"] == ["sleep", nap] for one in psutil.process_iter(["cmdline"]))

    box = replace(box, writable=[tmp_path / "outside"])
    with ExitStack() as stack:
        how = sandbox.launch(box, ["sh", "-c", f"setsid sleep {nap} & tee {tmp_path}/outside/heard"], stack)
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0, "start_new_session": True}
        with subprocess.Popen(how.arguments, preexec_fn=how.prepare, env=how.environment, **options) as program:
            program.stdin.write(b"hello\n")
            assert program.stdout.readline() == b"hello\n"
            until(lambda: naps() and (tmp_path / "outside/heard").read_text())
            program.send_signal(signal.SIGKILL)
            until(lambda: not naps())


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root owns the system's files.")
def test_root_does_not_read_a_private_file_that_is_made_during_its_command(box, tmp_path):
    system = tmp_path / "outside"
    box = replace(box, environment={"PATH": f"{os.defpath}:{system}"})
    waiting = Process(box, f"echo up; until [ -e go ]; do sleep 0.05; done; cat {system}/file {system}/key 2>&-")
    waiting.wait(60, "up")
    (system / "key").touch(0o600)
    (system / "key").write_text("key")
    (box.workspace / "go").touch()
    waiting.wait(60, "")
    assert waiting.take(str) == (1, "up\noutside")


def as_nobody():
    """Return the words that run a program as nobody, with mounts of its own in which this Python can be reached."""
    needed = sorted({Path(sys.prefix), Path(sys.base_prefix), Path(__file__).parents[2]})
    words = [needs.program("bwrap", "bubblewrap"), "--dev-bind", "/", "/"]
    for closed in sorted({folder for path in needed for folder in path.parents if unprivileged.is_private(folder)}):
        words += ["--tmpfs", closed]
    for path in needed:
        words += ["--dir", path, "--ro-bind", path, path]
    return [*words, "setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


@pytest.mark.parametrize("user", ["root", "nobody"])
def test_all_of_this_holds_where_docker_denies_namespaces(user):
    if user == "root" and os.geteuid() != 0:
        pytest.skip("This is not root.")
    become = as_nobody() if user == "nobody" and os.geteuid() == 0 else []
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        inside = [*become, sys.executable, "-m", "tests.support.containers", sys.executable]
        options = {"env": {"PATH": os.defpath, "HOME": f"{folder}/user"}, "capture_output": True, "text": True}
        options["env"]["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        options["cwd"] = Path(__file__).parents[2]
        doctor = "from crewboard.services.doctor.profiles import _check_sandbox as check; print(check([]))"
        said = subprocess.run([*inside, "-c", doctor], check=False, **options)
        assert f"confined by {landlock.NAME}, since {bubblewrap.NAME}" in said.stdout, said.stderr
        suite = [
            __file__,
            "-q",
            "-k",
            "chosen",
            "--noconftest",
            "-c",
            os.devnull,
            "-p",
            "no:cacheprovider",
            f"--basetemp={folder}/t",
        ]
        done = subprocess.run([*inside, "-m", "pytest", *suite], check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
