import subprocess

import pytest

from support.project import BUILD


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """An installation that has been moved since, so that no path in it can be a fixed one."""
    base = tmp_path_factory.mktemp("install")
    # Naming the component spares the list of files that `make uninstall` goes by.
    subprocess.run(["cmake", "--install", BUILD, "--component", "Unspecified", "--prefix", base / "first"],
                   check=True)
    return (base / "first").rename(base / "moved")


@pytest.fixture
def installed(p, prefix):
    """A project whose scripts see the installation, and not the build folder."""
    libraries = next(prefix.glob("lib*/**/libunturn.so")).parent
    p.env |= {"PATH": f"{prefix}/bin:/usr/local/bin:/usr/bin:/bin", "PREFIX": str(prefix),
              "LIBDIR": str(libraries), "PKG_CONFIG_PATH": f"{libraries}/pkgconfig",
              "EXAMPLES": f"{prefix}/share/doc/unturn/examples"}
    return p
