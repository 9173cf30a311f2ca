"""The packages and a fresh clone, used by a new user in roots that hold nothing else. Needs root."""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.project import SOURCE

DIST = Path(os.environ["UNTURN_DIST"])
USER = "1000:1000"

MAIN_JOB = r"""
[ "$(id -u)" != 0 ]
mkdir -p ~/project/src && cd ~/project
echo kept >src/a && echo precious >src/b
$UNTURN run -- sh -c 'echo broken >src/a; rm src/b; echo junk >c'
$UNTURN diff 1 | grep -x +broken
$UNTURN undo
[ "$(cat src/a src/b | xargs)" = "kept precious" ]
[ ! -e c ]

$UNTURN install claude
grep -q hook ~/.claude/settings.json
echo '{"session_id": "s", "hook_event_name": "UserPromptSubmit", "prompt": "by hook", "cwd": "'$PWD'"}' |
    $UNTURN hook claude
$UNTURN list | grep 'by hook'

$UNTURN ui --no-open >~/ui.log 2>&1 &
for _ in $(seq 100); do grep -q http: ~/ui.log && break; sleep 0.1; done
/busybox wget -q -O - "$(grep -o 'http:[^ #]*' ~/ui.log | head -n 1)" | grep -i '<title>'
kill $!
"""


def run(*command):
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, timeout=3600)


def inside(root, script, user="0:0", unturn="unturn"):
    """Runs a script in namespaces of its own, so that its mounts and processes end with it."""
    enter = 'mount --bind "$0" "$0"; mount --rbind /dev "$0/dev"; mount -t proc proc "$0/proc"; exec "$@"'
    run("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-ec", enter, root,
        "env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "HOME=/home/user", f"UNTURN={unturn}",
        "chroot", f"--userspec={user}", root, "/bin/sh", "-exc", script)


def furnish(root):
    for folder in ("dev", "proc", "tmp", "home/user"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    (root / "tmp").chmod(0o1777)
    run("chown", USER, root / "home/user")
    shutil.copy(shutil.which("busybox"), root)


def newest(pattern):
    return max(DIST.glob(pattern), key=os.path.getmtime)


@pytest.fixture(scope="module")
def roots():
    assert os.geteuid() == 0, "making a clean root takes root"
    with tempfile.TemporaryDirectory(prefix="unturn-roots-", dir="/var/tmp") as base:
        yield Path(base)


@pytest.fixture(scope="module")
def pristine(roots):
    root = roots / "pristine"
    run("debootstrap", "--variant=minbase", platform.freedesktop_os_release()["VERSION_CODENAME"], root)
    inside(root, "useradd --uid 1000 user")
    furnish(root)
    return root


@pytest.fixture
def debian(pristine, request):
    root = pristine.with_name(request.node.name)
    run("cp", "-a", pristine, root)
    yield root
    shutil.rmtree(root)


def test_the_deb_meets_debian_policy():
    run("lintian", "--fail-on", "error", newest("*.deb"))


def test_the_tarball_needs_only_a_kernel(roots):
    root = roots / "empty"
    (root / "bin").mkdir(parents=True)
    furnish(root)
    run("chroot", root, "/busybox", "--install", "/bin")
    tarball = newest(f"*-{platform.machine()}.tar.gz")
    run("tar", "--extract", "--strip-components=1", "--file", tarball, "--directory", root)
    assert (root / "share/doc/unturn/notices/nettle-dev.txt").is_file()
    inside(root, MAIN_JOB, USER)


def test_the_deb_brings_what_it_needs(debian):
    shutil.copy(newest("*.deb"), debian / "unturn.deb")
    inside(debian, "apt-get update; apt-get install --yes --no-install-recommends /unturn.deb")
    inside(debian, MAIN_JOB, USER)


def test_a_fresh_clone_runs_tests_and_installs(debian):
    run("git", "-C", SOURCE, "bundle", "create", debian / "source.bundle", "HEAD")
    inside(debian, "apt-get update; apt-get install --yes --no-install-recommends git sudo\n"
                   "echo 'user ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/user")
    # The README asks for it, since Debian has no package of it.
    shutil.copy(shutil.which("micromamba"), debian / "usr/local/bin")
    # Downloads are checked against the authorities that this machine trusts.
    shutil.copy(os.environ.get("NODE_EXTRA_CA_CERTS", "/etc/ssl/certs/ca-certificates.crt"), debian / "trust")
    inside(debian, "export NODE_EXTRA_CA_CERTS=/trust MAMBA_SSL_VERIFY=/trust PATH=$PATH:/usr/local/bin\n"
                   "cd; git clone /source.bundle unturn; cd unturn; ./unturn --help; make test\n"
                   "make install PREFIX=~/.local; cd; rm -rf unturn", USER)
    inside(debian, MAIN_JOB, USER, unturn="/home/user/.local/bin/unturn")
