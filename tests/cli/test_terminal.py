"""What differs on a terminal: questions, job control, colour, the pager and progress."""

import signal
import termios

import pytest

from support.console import Console, on_console
from support.project import numbered

QUESTION = r"hoose files\? "


@pytest.fixture
def changed(p):
    p.write("a", "old\n")
    p.session("echo new >a")
    return p


@pytest.mark.parametrize("keys, status, text", [
    ("y\n", 0, "old\n"), ("n\n", 1, "new\n"), ("\n", 1, "new\n"), ("\x04", 1, "new\n"),
    ("\x03", -signal.SIGINT, "new\n")])
def test_a_restore_shows_its_plan_and_asks(changed, keys, status, text):
    with on_console(changed, "undo") as console:
        console.expect(r"(?s)Would undo turn 1 .*modified  a .*Go ahead\? \[y/N\] ")
        console.type(keys)
        console.finish(status)
    assert changed.read("a") == text


def test_yes_skips_the_question_and_so_does_having_nothing_to_do(changed):
    for line, outcome in ((["undo", "--yes"], "Undid turn 1"), (["undo"], "Nothing to undo")):
        with on_console(changed, *line) as console:
            assert console.finish().startswith(outcome)


def test_a_plan_that_changes_while_the_user_decides_is_shown_again(p):
    p.write("a", numbered())
    p.session("sed -i 1d a")
    with on_console(p, "undo") as console:
        console.expect("Go ahead")
        p.sh("echo mine >>a")
        console.type("y\n")
        console.expect("(?s)new plan.*kept.*Go ahead")
        console.type("y\n")
        console.finish()
    assert p.read("a") == numbered() + "mine\n"


@pytest.mark.parametrize("answers, left", [
    (["\n"], "abcd"), (["\x03"], "abcd"), (["what\n", "u\n"], ""), (["c\n", "9\n", "1, 3-4\n"], "b"),
    (["c\n", "\n", "keep\n"], "abcd")])
def test_after_run_the_user_keeps_undoes_or_chooses(p, answers, left):
    with on_console(p, "run", "--", "sh", "-c", "for f in a b c d; do echo $f >$f; done; exit 7") as console:
        console.expect(QUESTION)
        console.type("d\n")
        console.expect(r"\+\+\+ b/a")
        for answer in answers:
            console.expect(r"(hoose files|go back\))\? ")
            console.type(answer)
        console.finish(7)
    assert "".join(sorted(p.state())) == left


@pytest.mark.parametrize("line", [["--no-prompt", "touch", "a"], ["true"]])
def test_run_asks_nothing_when_told_not_to_or_when_nothing_changed(p, line):
    with on_console(p, "run", *line) as console:
        assert "eep" not in console.finish()


def test_ctrl_c_reaches_the_command_once_and_does_not_end_run(p):
    script = ("import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print('ready');"
              "signal.sigwait([2]); print('caught'); input(); print('again:', 2 in signal.sigpending())")
    with on_console(p, "run", "python3", "-c", script) as console:
        console.expect("ready")
        console.type("\x03")
        console.expect("caught")
        console.type("\n")
        assert "again: False" in console.finish()


@pytest.mark.parametrize("stop, keys", [("", "\x1a"), ("kill -STOP $$;", "")])
def test_a_stopped_command_returns_to_the_shell_and_continues_with_fg(p, stop, keys):
    p.write("../agent", f'echo "ready $((6 * 7))"; {stop} read line; echo "$line" >got')
    with Console(p, ["bash", "--norc", "--noediting", "-i"], PS1="shell> ") as console:
        console.type("unturn run sh ../agent\n")
        console.expect("ready 42")
        console.type(keys)
        console.expect("(?s)Stopped.*shell> ")
        console.type("fg\n")
        console.expect("fg\r\nunturn run")
        console.type("hello\n")
        console.expect(QUESTION)
        console.type("k\nexit\n")
        console.finish()
    assert p.read("got") == "hello\n"


def test_a_run_in_the_background_asks_nothing(p):
    with Console(p, ["bash", "--norc", "-ic", "unturn run touch a & wait $!"]) as console:
        assert "To take them back" in console.finish()


def test_closing_the_terminal_ends_the_command_and_the_session(p):
    with on_console(p, "run", "sh", "-c", "touch a; echo ready; exec sleep 100") as console:
        console.expect("ready")
        console.hang_up()
        assert console.process.wait(60) == 128 + signal.SIGHUP
    assert p.json("list", "--sessions")["sessions"][0]["outcome"] == "signal 1"


def test_a_command_killed_in_raw_mode_leaves_a_usable_terminal(p):
    with on_console(p, "run", "sh", "-c", "touch a; stty raw -echo; kill -9 $$") as console:
        console.expect(QUESTION)
        assert termios.tcgetattr(console.master)[3] & termios.ECHO
        console.type("u\r")
        console.finish(137)
    assert p.state() == {}


@pytest.mark.parametrize("line, env, coloured", [
    ([], {"NO_COLOR": ""}, True), ([], {}, False), ([], {"NO_COLOR": "", "TERM": "dumb"}, False),
    (["--color=never"], {"NO_COLOR": ""}, False), (["--color=always"], {}, True)])
def test_colour_follows_the_option_and_the_environment(changed, line, env, coloured):
    with on_console(changed, "diff", 1, *line, **env) as console:
        output = console.finish()
    assert ("\x1b[32m+new\x1b[m\n" in output, "\x1b" in output) == (coloured, coloured)


def test_contents_are_escaped_on_a_terminal(p):
    p.session(r"printf '\033]0;title\007\tü\n' >a")
    for line in (["cat", 2, "a"], ["diff", 1]):
        with on_console(p, *line) as console:
            assert "\\x1b]0;title\\x07\tü\n" in console.finish()


def test_side_by_side_fits_the_terminal(p):
    p.write("a", "字" * 50 + "\n")
    p.session("echo short >a")
    with on_console(p, "show", 1, "--side-by-side", columns=60) as console:
        assert console.finish().endswith("    1 " + "字" * 10 + "…  |     1 short\n")


@pytest.mark.parametrize("pager, shown", [("sed s/^/paged:/", "paged:+1\n"), ("head -1", "diff --git"),
                                          ("no-such-pager", "+30000\n")])
def test_long_output_goes_through_the_pager_which_may_quit_or_be_missing(p, pager, shown):
    p.session("seq 30000 >a")
    with on_console(p, "diff", 1, PAGER=pager) as console:
        output = console.finish()
    assert shown in output and "unturn:" not in output


def test_long_work_shows_progress_and_ctrl_c_cancels_it_cleanly(p):
    for n in range(2000):
        with open(p.root / f"sparse{n}", "wb") as file:
            file.truncate(10 << 20)
    p.configure(max_total_size_mb=0)
    with on_console(p, "save") as console:
        console.expect("\r\x1b\\[Kunturn: ")
        console.type("\x03")
        assert "cancelled" in console.finish(-signal.SIGINT)
    assert p.json("list")["checkpoints"] == []


def test_ctrl_c_in_the_pager_is_the_pagers_own(changed):
    changed.write("../pager", "trap '' INT; cat; read key </dev/tty; echo still paging")
    with on_console(changed, "diff", 1, PAGER="sh ../pager") as console:
        console.expect(r"\+new")
        console.type("\x03")
        console.expect(r"\^C")
        console.type("q\n")
        assert console.finish().endswith("still paging\n")
