"""What Linux says about processes on the whole machine. Elsewhere these know nothing."""

import resource
from contextlib import suppress
from pathlib import Path

_CGROUPS = Path("/sys/fs/cgroup")


def thread_count() -> int:
    """Return how many processes and threads there are, or 0."""
    try:
        with open("/proc/loadavg", "rb", buffering=0) as load:
            return int(load.read().split()[3].partition(b"/")[2])
    except OSError:
        return 0


def thread_limits() -> list[int]:
    """Return the limits on processes and threads that the caller shares: its user's, service's and kernel's."""
    files = [Path("/proc/sys/kernel/pid_max"), Path("/proc/sys/kernel/threads-max")]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "pids"):
                own = Path(group.lstrip("/"))
                files += [_CGROUPS / controllers / folder / "pids.max" for folder in (own, *own.parents)]
    limits = [resource.getrlimit(resource.RLIMIT_NPROC)[0]]
    for file in files:
        with suppress(OSError, ValueError):  # there is no such limit, or it is "max"
            limits.append(int(file.read_text()))
    return [limit for limit in limits if limit > 0]
