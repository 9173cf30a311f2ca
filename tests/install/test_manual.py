"""The installed man pages, completions and helpers."""

import re

import pytest


def page(p, name):
    text = p.sh(f"mandoc -T ascii -O width=200 $PREFIX/share/man/man{name[-1]}/{name}")
    return re.sub(".\b", "", text)


def test_the_pages_are_well_formed(installed):
    assert installed.sh("mandoc -T lint -W warning $PREFIX/share/man/man[135]/* 2>&1 || echo failed") == ""
    assert "unturn.db" in page(installed, "unturn-store.5")


def test_the_command_page_has_all_that_help_has(installed):
    text = page(installed, "unturn.1")
    overview = installed.sh("unturn --help").split("\nOptions")[0]
    names = re.findall(r"^  (\w[\w-]*(?: [\w-]+)?)  ", overview, re.MULTILINE)
    assert {"undo", "store prune", "config"} <= set(names)
    for name in names:
        assert f"unturn {name}" in text
        for flag in re.findall(r"^  (--[\w-]+)", installed.sh(f"unturn {name} --help"), re.MULTILINE):
            assert flag in text


def test_the_library_page_has_every_call(installed, prefix):
    calls = set(re.findall(r"unturn_\w+\(", (prefix / "include/unturn.h").read_text()))
    assert calls and calls == set(re.findall(r"unturn_\w+\(", page(installed, "libunturn.3")))


# Each completes "unturn restore be" and prints the result. Zsh completes only on a terminal.
SHELLS = {
    "bash": """. $PREFIX/share/bash-completion/completions/unturn
               COMP_WORDS=(unturn restore be) COMP_CWORD=2; _unturn; echo "${COMPREPLY[@]}" """,
    "fish": """fish --no-config -c 'source $PREFIX/share/fish/vendor_completions.d/unturn.fish
               complete -C "unturn restore be"' """,
    "zsh": r"""timeout 60 zsh -fc 'zmodload zsh/zpty; zpty shell zsh -fi
               zpty -w shell "fpath+=($PREFIX/share/zsh/site-functions); autoload compinit"
               zpty -w shell "compinit -uD; echo \$[6*7]."
               zpty -r shell seen "*42.*"
               zpty -w shell $'"'"'unturn restore be\t\C-aecho \C-e; exit'"'"'
               zpty -r shell' """,
}


@pytest.mark.parametrize("shell", SHELLS)
def test_each_shell_offers_checkpoints(installed, shell):
    installed.env["EDITOR"] = "emacs"
    installed.save("before-the-fall")
    assert "before-the-fall" in installed.sh(SHELLS[shell])


def test_the_helpers_are_where_the_command_looks(prefix):
    assert sorted(path.name for path in (prefix / "libexec/unturn").iterdir()) == ["unturn-tui", "unturn-ui"]
