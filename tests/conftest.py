import os
import subprocess

import pytest

from support.git import KINDS, use_git
from support.project import CAN_CONFINE, IS_MAC, IS_POSIX_BUILD, LACKS_NEWER_CALLS, SOURCE, Project


def pytest_collection_modifyitems(config, items):
    """TEST_EVERY=5 runs every fifth test, and counts the others as deselected."""
    every = int(os.environ.get("TEST_EVERY") or 1)
    config.hook.pytest_deselected(items=[item for at, item in enumerate(items) if at % every])
    items[:] = items[::every]


def pytest_runtest_setup(item):
    if IS_POSIX_BUILD and item.get_closest_marker("linux_only"):
        pytest.skip("the POSIX build has no watcher, and none of Linux's other extras")
    if not CAN_CONFINE and item.get_closest_marker("confines"):
        pytest.skip("neither the POSIX build nor qemu has a sandbox or tracing")
    if IS_MAC and item.get_closest_marker("not_on_mac"):
        pytest.skip("macOS has no /proc, no /dev/full and only UTF-8 in file names")
    if LACKS_NEWER_CALLS and item.get_closest_marker("newer_calls"):
        pytest.skip("`make test-portable` hides renameat2 and the time at which a folder was made")
    if not IS_POSIX_BUILD and item.get_closest_marker("posix_only"):
        pytest.skip("`make test-posix` runs this")


@pytest.fixture
def p():
    """A workspace with a home and a store of its own."""
    project = Project()
    yield project
    project.close()


@pytest.fixture(params=KINDS)
def repo(request, p):
    """A workspace with one commit on main, for each git and format of refs."""
    use_git(p, request.param)
    p.sh("git init -qb main; echo 1 >a; echo 1 >b; git add .; git commit -qm start")
    return p


@pytest.fixture
def current_git(p):
    """Puts a current git, which knows reftables, and jj before the system's programs."""
    folder = subprocess.check_output([SOURCE / "scripts/fetch-git"], text=True).strip()
    p.env["PATH"] = f"{folder}:{p.env['PATH']}"
    p.env |= {"JJ_USER": "test", "JJ_EMAIL": "test@example.org"}
