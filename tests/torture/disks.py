"""Filesystems in image files of our own, whose unsynced writes can be thrown away."""

import errno
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from torture.rig import MEMORY_FOLDER

MIB = 1 << 20
PIECE = 64 << 10
# The size, mkfs with its arguments, and mount's. Nothing may write on a timer, or on the program's behalf.
FORMATS = {
    "ext4": (32 * MIB, "mkfs.ext4 -q -b 4096 -m 0 -E lazy_itable_init=0,lazy_journal_init=0",
             "-t ext4 -o noatime,commit=600,noauto_da_alloc"),
    "xfs": (300 * MIB, "mkfs.xfs -q", "-t xfs -o noatime"),
    "btrfs": (128 * MIB, "mkfs.btrfs -q", "-t btrfs -o noatime,commit=300"),
    # Small inodes hold whole seconds only.
    "coarse": (32 * MIB, "mkfs.ext4 -q -I 128", "-t ext4"),
    # Folds case, and has no modes, links or flags for rename.
    "exfat": (32 * MIB, "mkfs.exfat", "-t exfat-fuse"),
}
TOOLS = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}


def tool(*words):
    done = subprocess.run(list(map(str, words)), env=TOOLS, capture_output=True, text=True)
    if done.returncode:
        raise OSError(f"{words[0]}: {done.stderr.strip()}")
    return done.stdout.strip()


def read_pieces(fd):
    pieces, offset = {}, 0
    while True:
        try:
            offset = os.lseek(fd, offset, os.SEEK_DATA) // PIECE * PIECE
        except OSError as error:
            assert error.errno == errno.ENXIO
            return pieces
        piece = os.pread(fd, PIECE, offset)
        if piece != bytes(PIECE):
            pieces[offset] = piece
        offset += PIECE


class Disk:
    def __init__(self, kind, place):
        self.size, mkfs, self.options = FORMATS[kind]
        self.place, self.device, self.mounted = Path(place), None, False
        if os.geteuid() or not os.path.exists("/dev/loop-control"):
            pytest.skip("NOT TESTED: mounting an image takes root and loop devices")
        if not shutil.which(mkfs.split()[0], path=TOOLS["PATH"]):
            pytest.skip(f"NOT TESTED: {mkfs.split()[0]} is not installed")
        self.image = tempfile.NamedTemporaryFile(prefix="unturn-disk-", dir=MEMORY_FOLDER)
        self.image.truncate(self.size)
        tool(*mkfs.split(), self.image.name)
        self.last = read_pieces(self.image.fileno())
        try:
            self.boot(self.last)
        except OSError as error:
            self.close()
            pytest.skip(f"NOT TESTED: this system cannot mount {kind} ({error})")
        self.place.chmod(0o700)

    def close(self):
        self.unmount()
        self.image.close()

    def unmount(self):
        if self.mounted:
            tool("umount", self.place)
        if self.device:
            tool("losetup", "--detach", self.device)
        self.device, self.mounted = None, False

    def boot(self, pieces):
        """Mounts what a power cut left."""
        self.image.truncate(0)
        self.image.truncate(self.size)
        for offset, piece in pieces.items():
            os.pwrite(self.image.fileno(), piece, offset)
        self.device = tool("losetup", "--find", "--show", self.image.name)
        self.place.mkdir(exist_ok=True)
        tool("mount", *self.options.split(), self.device, self.place)
        self.mounted = True

    def activity(self):
        """Sectors written so far, and requests under way."""
        fields = Path(f"/sys/block/{Path(self.device).name}/stat").read_text().split()
        return int(fields[6]), int(fields[8])

    def cut(self):
        """What has reached the device. The page cache above it is not in the image file."""
        while True:
            before = self.activity()
            pieces = read_pieces(self.image.fileno())
            if self.activity() == before and not before[1]:
                break
        self.last = {offset: self.last[offset] if self.last.get(offset) == piece else piece
                     for offset, piece in pieces.items()}
        return self.last

    def sync(self):
        tool("sync", "--file-system", self.place)

    def commit_metadata(self):
        """Another program's fsync, which takes our names and sizes to the disk but not our data."""
        # It has no name, since the disk may be a workspace.
        with tempfile.TemporaryFile(dir=self.place, buffering=0) as file:
            file.write(b"x")
            os.fsync(file.fileno())

    def fill(self, leaving):
        with open(self.place / "filler", "wb", buffering=0) as file:
            for size in (MIB, 4096):
                try:
                    while file.write(bytes(size)):
                        pass
                except OSError as error:
                    assert error.errno == errno.ENOSPC
                os.fsync(file.fileno())
            file.truncate(file.tell() - leaving)
        self.sync()


class Machine:
    """The disks under a rig."""

    def __init__(self, rig):
        self.rig, self.disks = rig, []

    def add(self, kind, place):
        self.disks.append(Disk(kind, place))
        return self.disks[-1]

    def hold_everything(self, kind):
        settings = self.rig.config.read_text()
        disk = self.add(kind, self.rig.base)
        self.rig.root.mkdir()
        self.rig.home.mkdir()
        self.rig.config.write_text(settings)
        return disk

    def sync(self):
        for disk in self.disks:
            disk.sync()

    def cut(self):
        return [disk.cut() for disk in self.disks]

    def boot(self, cut):
        self.rig.kill_watcher()
        for disk in reversed(self.disks):
            disk.unmount()
        for disk, pieces in zip(self.disks, cut):
            disk.boot(pieces)

    def close(self):
        self.rig.kill_watcher()
        for disk in reversed(self.disks):
            disk.close()
