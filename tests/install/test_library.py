"""The installed library, as another project would use it."""

import re
import sys

import pytest

COMPILE = "cc -Wall -Wextra -Werror $EXAMPLES/agent_loop.c -o ../a"
EXAMPLES = {
    "shared": f"{COMPILE} $(pkg-config --cflags --libs unturn); LD_LIBRARY_PATH=$LIBDIR ../a",
    "static": f"{COMPILE} -static $(pkg-config --static --cflags --libs unturn); ../a",
    "python": f"{sys.executable} $EXAMPLES/agent_loop.py",
}


def assert_last_turn_undone(p, script):
    assert p.sh(script) == "modified notes.txt\n"
    assert p.read("notes.txt") == "a good idea\n"


@pytest.mark.parametrize("way", EXAMPLES)
def test_the_example_undoes_its_last_turn(installed, way):
    assert_last_turn_undone(installed, EXAMPLES[way])


def test_cmake_finds_both_libraries(installed):
    installed.sh("cmake -S $EXAMPLES -B ../b -G Ninja -DCMAKE_PREFIX_PATH=$PREFIX; cmake --build ../b")
    assert "[libunturn.so.0]" in installed.sh("readelf -d ../b/agent_loop")
    assert "libunturn" not in installed.sh("readelf -d ../b/agent_loop_static")
    assert_last_turn_undone(installed, "../b/agent_loop")


@pytest.mark.parametrize("library", ["--dynamic $LIBDIR/libunturn.so", "--extern-only $LIBDIR/libunturn.a"])
def test_exactly_the_declared_calls_are_exported(installed, prefix, library):
    header = (prefix / "include/unturn.h").read_text()
    declared = re.findall(r"^UNTURN_API [^(;]*?(\w+)\(", header, re.MULTILINE)
    exported = re.findall(r"^\w+ \w (\S+)$", installed.sh(f"nm --defined-only {library}"), re.MULTILINE)
    assert "unturn_open" in declared and all(name.startswith("unturn_") for name in declared)
    assert sorted(exported) == sorted(declared)


@pytest.mark.parametrize("compiler", ["cc -x c -std=c99", "c++ -x c++ -std=c++11"])
def test_the_header_stands_alone(installed, compiler):
    installed.write("main.txt", "#include <unturn.h>\n#include <string.h>\n"
                                "int main(void) { return strcmp(unturn_version(), UNTURN_VERSION); }\n")
    installed.sh(f"{compiler} -pedantic -Wall -Wextra -Werror main.txt $(pkg-config --cflags --libs unturn)\n"
                 "LD_LIBRARY_PATH=$LIBDIR ./a.out")
