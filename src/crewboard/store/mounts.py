"""Whether a file is on a network file system, where SQLite's shared memory and locks cannot be trusted."""

import os
import re
from pathlib import Path

TABLE = Path("/proc/self/mounts")  # Linux only
_NETWORK = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afs", "ceph", "glusterfs", "lustre", "gpfs", "beegfs", "davfs"}
_NETWORK |= {"sshfs", "rclone", "s3fs", "gcsfuse", "ceph-fuse", "juicefs"}


def network_kind(path: Path) -> str | None:
    """Return the type of the network file system that `path` is on, or None."""
    if not TABLE.exists():
        return None
    place = os.fsencode(os.path.realpath(path)) + b"/"
    deepest = b""
    kind = ""
    for line in TABLE.read_bytes().splitlines():
        _, point, system, *_ = line.split(b" ")
        if b"\\" in point:  # a space and the like are written in octal
            point = re.sub(rb"\\([0-3][0-7]{2})", lambda match: bytes([int(match[1], 8)]), point)
        point = point.rstrip(b"/") + b"/"
        if place.startswith(point) and len(point) >= len(deepest):  # a later mount covers an earlier one
            deepest = point
            kind = os.fsdecode(system).removeprefix("fuse.")
    return kind if kind in _NETWORK else None
