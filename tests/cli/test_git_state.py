"""Git's own state is saved, comes back when it was destroyed, and is otherwise written only with --git."""

import os
import random
import time

import pytest

from support.console import on_console
from support.git import git_files, git_state, use_git
from support.project import UNTURN, paths
from support.store import sql

COLLECT = "git reflog expire --expire=now --all; git gc -q --prune=now"
DIVERGE = """git switch -qc side; echo side >a; git commit -qam side; echo 2 >b; git commit -qam more
             git switch -q main; echo main >a; git commit -qam main"""
SPIKE = "git switch -qc spike; echo s >s; git add s; git commit -qm spike; git switch -q main"
one_git = pytest.mark.parametrize("repo", ["system"], indirect=True)


def turn(p, script, **options):
    with p.turn(**options) as agent:
        agent.shell(script)
    return agent.number


def messages(changes):
    return [change["message"] for change in changes]


def short(p, name):
    return p.sh(f"git rev-parse {name}")[:7]


def pack_bytes(p):
    return sum(pack.stat().st_size for pack in (p.store / "packs").iterdir())


# ---- What is recorded ----

def test_show_lists_changes_to_refs_with_their_authors(repo):
    p = repo
    p.sh(f"{SPIKE}; echo 2 >a; git stash -qm idea")
    spike, stash, start = short(p, "spike"), short(p, "stash"), short(p, "main")
    number = turn(p, "git branch -qD spike; git stash drop -q; git tag v1")
    p.sh("git branch mine")
    shown = p.json("show", number)
    assert messages(shown["git"]) == [f"deleted branch spike, was {spike}",
                                      f"dropped stash {stash} (On main: idea)",
                                      f"created tag v1 at {start}"]
    assert {(change["author"], change["turn"]) for change in shown["git"]} == {("turn", number)}
    assert f"deleted branch spike, was {spike}" in p.text("show", number)
    assert "3 changes in git" in p.text("list")
    since = p.json("status")["git"]
    assert [(change["name"], change["author"]) for change in since] == [("refs/heads/mine", "user")]


def test_fetches_refreshes_and_repacks_are_no_changes(repo):
    p = repo
    p.sh("""git clone -q . ../origin; git remote add origin ../origin
            cd ../origin; git commit -q --allow-empty -m theirs; git tag v2""")
    number = turn(p, """git fetch -q origin; touch a; git status
                        git pack-refs --all; git gc -q; git repack -qadf""")
    assert p.json("show", number)["git"] == []
    assert p.json("undo")["target"] is None


@one_git
def test_recording_writes_nothing_in_git_and_needs_none(repo):
    p = repo
    before = git_files(p)
    with_git, p.env["PATH"] = p.env["PATH"], "/nowhere"
    with p.turn() as agent:
        agent.write("a", "2")
    p.run("undo")
    p.env["PATH"] = with_git
    assert git_files(p) == before


@one_git
def test_a_repack_is_not_stored_again(repo):
    p = repo
    chance = random.Random(1)
    for number in range(300):
        p.write(f"data/{number}", chance.randbytes(5000))
    p.sh("git add .; git commit -qm data")
    p.save()
    first = pack_bytes(p)
    for number in range(4):
        turn(p, f"git commit -q --allow-empty -m {number}")
        turn(p, f"git -c core.compression={number} repack -qadF")
    assert pack_bytes(p) < first + 200_000
    before = git_state(p)
    turn(p, "rm -rf .git")
    p.run("undo")
    assert git_state(p) == before


@one_git
def test_a_repository_too_large_to_hold_is_a_named_gap_with_its_refs(repo):
    p = repo
    p.configure(max_total_size_mb=4)
    p.write("big", random.Random(1).randbytes(3 << 20))
    p.sh("git add big; git commit -qm big; git rm -q big; git commit -qm gone; git branch spike")
    assert [(gap["path"], gap["reason"]) for gap in p.json("save")["gaps"]] == [(".git", "no-space")]
    assert pack_bytes(p) < 1 << 20
    before = git_state(p)
    turn(p, "git branch -qD spike")
    p.run("undo", "--git")
    assert git_state(p) == before
    turn(p, "rm -rf .git")
    lost = p.json("undo", status=3)["unprotected"]
    assert paths(lost) == [".git"] and "too large" in lost[0]["message"]


@one_git
@pytest.mark.parametrize("destroyer", ["tool", "user"])
def test_many_objects_are_taken_behind_the_prompt(repo, destroyer):
    p = repo
    p.write("big", random.Random(1).randbytes(3 << 20))
    p.sh("git add big; git commit -qm big; git rm -q big; git commit -qm gone")
    before = git_state(p)
    agent = p.start_turn()
    if destroyer == "tool":
        agent.shell("rm -rf .git")
    else:
        deadline = time.monotonic() + 60
        while (pack_bytes(p) < 3 << 20 or
               not sql(p, "SELECT 1 FROM captures, repository_scans WHERE repositories = root")):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        p.run("watch", "reconcile")
        p.sh("rm -rf .git")
    p.run("restore", agent.number, "--all")
    assert git_state(p) == before


def test_what_is_saved_beside_a_busy_git_is_sound(repo):
    p = repo
    p.sh(f"""(for n in $(seq 25); do git commit -q --allow-empty -m $n; git branch b$n
              git gc -q --prune=now; done; touch ../done) &
             until [ -e ../done ]; do {UNTURN} save -q; done; wait $!""")
    numbers = [checkpoint["number"] for checkpoint in p.json("list")["checkpoints"]]
    for number in random.Random(1).sample(numbers, min(8, len(numbers))):
        p.sh("rm -rf .git")
        p.run("restore", number, "--git")
        p.sh("git fsck --no-dangling --no-progress --no-reflogs")
        assert p.sh("git rev-parse main")


@one_git
@pytest.mark.parametrize("saved", [True, False])
def test_its_removal_is_called_irreversible_only_where_it_is_not_saved(repo, saved):
    repo.configure(git=saved)
    repo.sh("git gc -q; git clone -q --bare . .git/modules/lib")
    agent = repo.start_turn()
    for path in (".git", ".git/objects/pack", ".git/modules", ".git/packed-refs", ".git/hooks"):
        answer = agent.send("tool-start", "--tool", "terminal", "--command", f"rm -rf {path}")
        assert paths(answer["irreversible"]) == ([] if saved or "hooks" in path else [path])


@one_git
def test_cat_reads_its_saved_files(repo):
    before = repo.read(".git/config")
    number = turn(repo, "git config core.hooksPath elsewhere")
    assert repo.text("cat", number, ".git/config") == before
    assert "leaves out changes in git" in repo.text("log", ".git/config")
    assert "did not exist" in repo.text("cat", number, ".git/hooks/pre-push", status=1)


@one_git
def test_the_setting_switches_it_off(repo):
    p = repo
    p.configure(git=False)
    turn(p, "rm -rf .git")
    assert "setting" in p.text("undo", "--git", status=1)
    assert paths(p.json("undo", status=3)["unprotected"]) == [".git"]


# ---- What was destroyed ----

@pytest.mark.parametrize("command", [
    "rm -rf .git", "rm -rf .git/*", "find . -type f -delete", "rm .git/HEAD", "rm -rf .git/objects/*",
    "chmod -R u+w .git; find .git -type f -exec truncate -s0 {} +", "echo nonsense >.git/HEAD",
    "mv .git .old"])
def test_a_destroyed_repository_comes_back_by_itself(repo, command):
    p = repo
    p.sh(f"{SPIKE}; git gc -q; echo 2 >a; git stash -q; echo 3 >b; git add b")
    p.write(".git/hooks/mine", "exit 0")
    before = p.state(), git_state(p), p.sh("git reflog; cat .git/hooks/mine")
    turn(p, command)
    assert "lost" not in p.text("list")
    assert messages(p.json("undo")["git"]) == ["brought the repository back"]
    assert (p.state(), git_state(p), p.sh("git reflog; cat .git/hooks/mine")) == before
    assert p.json("status")["git"] == [] and p.json("undo")["target"] is None


@pytest.mark.parametrize("command", ["rm -rf .git/objects/pack", "find . -name '*.pack' -delete"])
def test_deleted_packs_come_back(repo, command):
    p = repo
    p.sh("git gc -q; git commit -q --allow-empty -m loose")
    turn(p, "echo good >b")
    before = git_state(p)
    turn(p, command)
    assert messages(p.json("undo")["git"]) == ["brought lost objects back"]
    assert git_state(p) == before and p.read("b") == "good\n"
    p.run("redo")
    assert git_state(p) == before


@one_git
def test_its_return_can_be_redone_and_undone_again_until_it_is_worked_in(repo):
    p = repo
    before = git_state(p)
    turn(p, "rm -rf .git")
    p.run("undo")
    p.run("redo")
    assert not (p.root / ".git").exists()
    p.run("undo")
    assert git_state(p) == before
    p.sh("git commit -q --allow-empty -m mine")
    assert paths(p.json("redo", status=3)["conflicts"]) == [".git"]
    assert p.sh("git log -1 --format=%s") == "mine\n"


@one_git
def test_an_edit_in_the_instant_of_staging_still_shows_afterwards(repo):
    p = repo
    p.sh("""git config core.trustctime false; touch -d '-5 seconds' a; git add a; cp -p a ../time
            echo 2 >a; touch -r ../time a .git/index""")
    turn(p, "rm -rf .git")
    p.run("undo")
    assert p.sh("git status --porcelain") == " M a\n"


@one_git
@pytest.mark.parametrize("option", [[], ["--git"]])
def test_what_a_turn_did_before_destroying_it_goes_only_with_the_option(repo, option):
    p = repo
    p.sh(SPIKE)
    before = git_state(p)
    with p.turn() as agent:
        agent.shell("git branch -qD spike")
        agent.shell("rm -rf .git")
    if not option:
        assert paths(p.json("undo", status=3)["unprotected"]) == [".git/refs/heads/spike"]
    p.run("undo", agent.number, "--git")
    assert git_state(p) == before


def test_nested_repositories_and_submodules_come_back(repo):
    p = repo
    p.sh("""git clone -q . ../library; git clone -q . lib; git -C lib commit -q --allow-empty -m only-here
            echo lib >.git/info/exclude
            git -c protocol.file.allow=always submodule -q add ../library sub; git commit -qm sub
            git -C sub commit -q --allow-empty -m only-here
            mkdir -p .git/lfs/objects/ab; echo large >.git/lfs/objects/ab/c""")
    before = [git_state(p, where) for where in (".", "lib", "sub")]
    for command in ("rm -rf lib sub", "rm -rf .git"):
        turn(p, command)
        p.run("undo")
        assert [git_state(p, where) for where in (".", "lib", "sub")] == before
    assert p.read(".git/lfs/objects/ab/c") == "large\n"


@pytest.mark.parametrize("place", ["../trees/side", "inside"])
def test_a_removed_worktree_comes_back_with_its_work(repo, place):
    p = repo
    p.sh(f"git worktree add -qb side {place}; cd {place}; echo staged >a; git add a; echo only >new")
    before = git_state(p, place), p.sh("git worktree list")
    turn(p, f"git worktree remove --force {place}")
    p.run("undo")
    assert (git_state(p, place), p.sh("git worktree list")) == before and p.read(f"{place}/new") == "only\n"


def test_a_project_and_its_worktree_come_back_together(repo):
    p = repo
    p.sh("git worktree add -qb side ../side; git branch spike")
    before = git_state(p), git_state(p, "../side")
    turn(p, "rm -rf ../side .git")
    p.run("undo")
    assert (git_state(p), git_state(p, "../side")) == before
    turn(p, "git worktree remove ../side; git branch -qD side spike")
    p.run("undo", "--git")
    assert (git_state(p), git_state(p, "../side")) == before


@one_git
@pytest.mark.parametrize("command", ["rm -rf ../all/main", "rm -rf ../all", "rm -rf ../all ../side"])
def test_the_main_work_tree_comes_back_from_a_worktree(repo, command):
    p = repo
    p.sh("git clone -q . ../all/main; git -C ../all/main worktree add -qb side ../../side")
    p.sh("git -C ../all/main worktree add -qb here ../../here")
    p.root = p.base / "here"
    places = ".", "../all/main", "../side"
    before = [git_state(p, place) for place in places]
    turn(p, command)
    p.run("undo")
    assert [git_state(p, place) for place in places] == before


@one_git
@pytest.mark.parametrize("layout", [
    "git clone -q --bare . ../all/bare; git -C ../all/bare worktree add -q ../../here main",
    "mkdir ../all; git clone -q --separate-git-dir ../all/apart . ../here",
])
def test_a_repository_under_another_name_comes_back(repo, layout):
    p = repo
    p.sh(layout)
    p.root = p.base / "here"
    before = git_state(p)
    turn(p, "rm -rf ../all")
    p.run("undo")
    assert git_state(p) == before
    p.run("redo", status=None)
    p.run("undo")
    assert git_state(p) == before


@one_git
@pytest.mark.parametrize("command", ["rm -rf .bare", "rm .bare/HEAD", "git branch -qD spike; git gc -q"])
def test_a_bare_repository_in_the_workspace_is_not_among_the_files(repo, command):
    p = repo
    p.sh("""git branch spike; git clone -q --bare . ../top/.bare; cd ../top
            echo 'gitdir: ./.bare' >.git; git worktree add -q main""")
    p.root = p.base / "top"
    before = git_state(p, "main")
    turn(p, command)
    report = p.json("undo", *["--git"] * command.startswith("git"))
    assert report["changes"] == [] and git_state(p, "main") == before


@one_git
@pytest.mark.parametrize("cap, named", [(0, []), (4, [".bare"])])
def test_a_bare_repository_is_asked_about_only_if_it_is_too_large(repo, cap, named):
    p = repo
    p.configure(max_total_size_mb=cap)
    p.sh("""head -c 3M /dev/urandom >big; git add big; git commit -qm big
            git clone -q --bare . ../top/.bare; echo 'gitdir: ./.bare' >../top/.git""")
    p.root = p.base / "top"
    assert paths(p.start_turn().send("tool-start", "--command", "rm -rf .bare")["irreversible"]) == named


@pytest.mark.parametrize("flag", ["--colocate", "--no-colocate"])
def test_a_destroyed_jj_comes_back(p, flag):
    use_git(p, "files")
    p.sh(f"jj git init {flag} 2>&1; echo 1 >a; jj commit -m first 2>&1")
    log = "jj log --no-graph -T 'commit_id ++ description'; jj op log --no-graph -T id"
    before = p.sh(log)
    turn(p, "rm -rf .jj .git")
    p.run("undo")
    assert p.sh(log) == before


# ---- With --git ----

@pytest.mark.parametrize("setup, command", [
    ("", "echo 2 >a; git commit -qam agent"),
    ("", "git switch -qc feature; echo 2 >a; git commit -qam agent"),
    ("git commit -q --allow-empty -m two; echo 2 >a; git add a; echo 3 >a",
     f"git reset -q --hard HEAD~; {COLLECT}"),
    (f"{SPIKE}; git tag -am note v1 spike", f"git branch -qD spike; git tag -d v1; {COLLECT}"),
    ("for n in 2 3 4; do echo $n >a; git stash -qm $n; done",
     "git stash drop -q stash@{1}; git gc -q --prune=now"),
    ("echo 2 >a; git stash -q", "git stash pop -q"),
    ("echo 2 >a; echo new >c", "git stash -qu"),
    (DIVERGE, "git switch -q side; git rebase main || :"),
    (DIVERGE, "git rebase --apply side || :"),
    (DIVERGE, "git merge side || :"),
    (DIVERGE, "git cherry-pick side~ side || :"),
    (DIVERGE, "git bisect start main main~"),
    (f"{DIVERGE}; git rebase side || :", "git rebase --abort; git gc -q --prune=now"),
    (f"{DIVERGE}; git cherry-pick side~ || :", "echo both >a; git add a; git cherry-pick --continue"),
    ("git branch x", "git branch -m x x/y"),
    ("git remote add origin ../o; git branch x; git config branch.x.remote origin", "git branch -qD x"),
    ("", "printf 'exit 1' >.git/hooks/pre-commit; rm -r .git/info; git config user.name other"),
    ("git update-index --split-index; echo 2 >a; git add a",
     "git reset -q; rm .git/sharedindex.* .git/index; git reset -q"),
    ("git switch -q --detach", "git commit -q --allow-empty -m agent; git switch -q main"),
    (SPIKE, "rm -rf .git; git init -qb fresh; git add .; git commit -qm fresh"),
])
def test_the_option_takes_a_turn_back_and_redo_brings_it_again(repo, setup, command):
    p = repo
    p.sh(setup or ":")
    before = p.state(), git_state(p)
    turn(p, command)
    after = p.state(), git_state(p)
    for line, wanted in ((["undo", "--git"], before), (["redo"], after), (["undo", "--git"], before)):
        assert p.json(*line)["git"]
        assert (p.state(), git_state(p)) == wanted
        assert not list(p.root.rglob("*.lock")) and not list(p.root.rglob(".unturn-*"))
    assert p.json("undo", "--git")["target"] is None


def test_without_it_a_loss_is_named_with_the_command_that_mends_it(repo):
    p = repo
    p.sh(f"{SPIKE}; git tag v1; echo 2 >a; git stash -q")
    before = git_state(p)
    number = turn(p, "git branch -qD spike; git tag -d v1; git stash clear")
    untouched = git_files(p)
    said = p.text("undo", status=3)
    for words in ("branch spike", "tag v1", "dropped stash", f"unturn undo {number} --git"):
        assert words in said
    assert git_files(p) == untouched and "undone" not in p.text("list")
    p.run("undo", "--git")
    assert git_state(p) == before and "undone" in p.text("list")


@one_git
def test_without_it_commits_stay_and_the_option_returns_to_that_turn(repo):
    p = repo
    turn(p, "echo good >b")
    before = git_state(p)
    number = turn(p, "echo 2 >a; git commit -qm agent a")
    report = p.json("undo")
    assert [change["kind"] for change in report["git_offered"]] == ["index", "branch"] and not report["git"]
    assert p.json("undo", "--git")["target"]["number"] == number
    assert git_state(p) == before and p.read("b") == "good\n"


def test_others_refs_stashes_and_staging_stay(repo):
    p = repo
    p.sh("echo old >a; git stash -qm old")
    number = turn(p, "git stash drop -q; echo 2 >a; git commit -qam agent; git tag agents")
    p.sh("git branch mine; echo new >b; git stash -qm new; echo m >m; git add m; git config user.name me")
    p.run("undo", number, "--git")
    assert p.sh("git log --format=%s main; git log -1 --format=%s mine; git tag") == "start\nagent\n"
    assert p.sh("git stash list --format=%gs; git status --porcelain") == "On main: new\nOn main: old\nA  m\n"


@pytest.mark.parametrize("agent, user", [
    ("echo 2 >a; git commit -qam agent", "git commit -q --allow-empty -m mine"),
    ("git switch -qc feature", "git commit -q --allow-empty -m mine"),
    ("git switch -q --detach", "git commit -q --allow-empty -m mine"),
    ("git branch feature", "git switch -q feature"),
    ("git branch feature", "git worktree add -q ../other feature"),
    ("rm -rf .git; git init -qb main; git add .; git commit -qm fresh",
     "git commit -q --allow-empty -m mine"),
])
def test_what_someone_has_built_on_is_a_conflict(repo, agent, user):
    p = repo
    number = turn(p, agent)
    p.sh(user)
    refs = "git for-each-ref; git rev-parse HEAD --symbolic-full-name HEAD; git ls-files -s"
    before = p.sh(refs)
    assert p.json("undo", number, "--git", status=3)["conflicts"]
    assert p.sh(refs) == before


@one_git
def test_commits_made_in_another_worktree_meanwhile_are_not_the_turns(repo):
    p = repo
    p.sh("git worktree add -qb side ../side")
    with p.turn() as agent, agent.tool("--tool", "terminal", "--command", "make"):
        p.sh("echo 2 >a; git -C ../side commit -q --allow-empty -m theirs")
    p.run("undo", "--git")
    assert p.sh("git log -1 --format=%s side") == "theirs\n"


def test_it_works_in_a_linked_worktree_and_in_a_folder_of_a_work_tree(repo):
    p = repo
    p.sh(f"{DIVERGE}; git worktree add -q ../side side; mkdir folder")
    main, before = git_state(p), git_state(p, "../side")
    p.sh(f"cd ../side; {UNTURN} run -- sh -c 'git rebase main || :'; {UNTURN} undo --git")
    assert (git_state(p), git_state(p, "../side")) == (main, before)
    p.sh(f"""cd folder; {UNTURN} run -- sh -c 'echo 1 >f; git add f; git commit -qm agent'
             {UNTURN} undo --git""")
    assert git_state(p) == main


def test_a_push_is_named_and_remote_tracking_refs_stay(repo):
    p = repo
    p.sh("git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q origin")
    turn(p, "git commit -q --allow-empty -m agent; git push -q origin main")
    assert "pushed" in p.text("undo", "-n")
    lost = p.json("undo", "--git", status=3)["unprotected"]
    assert [(item["path"], item["reason"]) for item in lost] == [(".git/refs/remotes/origin/main", "pushed")]
    assert p.sh("git log -1 --format=%s main; git log -1 --format=%s origin/main") == "start\nagent\n"


@one_git
def test_a_repository_that_a_turn_made_goes_only_with_the_option(repo):
    p = repo
    number = turn(p, "git clone -q . copy")
    p.run("undo")
    assert os.listdir(p.root / "copy") == [".git"]
    p.run("redo")
    p.run("undo", number, "--git")
    assert not (p.root / "copy").exists()
    p.run("redo")
    assert p.sh("git -C copy status --porcelain; git -C copy log --format=%s") == "start\n"


@one_git
@pytest.mark.parametrize("command", [
    "rm -rf ~/.git", "rm -rf ~/.hg ~/.git/refs/heads/spike", "rm -rf ~/.git; git init -q ~",
    "echo '[alias]x=log' >>~/.git/config",
])
def test_the_home_directorys_repository_counts_where_it_is_named(repo, command):
    p = repo
    p.sh("cd; git init -q; git commit -q --allow-empty -m dotfiles; git branch spike")
    before = git_state(p, "~")
    turn(p, command)
    p.run("undo", "--git")
    assert git_state(p, "~") == before
    p.run("redo")
    p.run("undo", "--git")
    assert git_state(p, "~") == before
    p.run("store", "verify")


@pytest.mark.parametrize("is_new", [True, False])
def test_a_submodules_repository_goes_only_if_the_turn_made_it(repo, is_new):
    p = repo
    submodule = "git -c protocol.file.allow=always submodule -q"
    add = f"{submodule} add ../origin lib"
    p.sh("git clone -q . ../origin")
    if not is_new:
        p.sh(f"{add}; git commit -qm lib; git -C lib branch mine; {submodule} deinit lib")
    before = git_state(p)
    turn(p, add if is_new else f"{submodule} update --init")
    after = git_state(p), git_state(p, "lib")
    p.run("undo", "--git")
    assert git_state(p) == before and (p.root / ".git/modules/lib").exists() != is_new
    p.run("redo")
    assert (git_state(p), git_state(p, "lib")) == after


def test_restore_goes_both_ways_and_names_how_to_reverse_a_redo(repo):
    p = repo
    states, numbers = [], []
    for text in "23":
        states.append((p.state(), git_state(p)))
        numbers.append(turn(p, f"git switch -qc b{text}; echo {text} >a; git commit -qam {text}"))
    end = p.state(), git_state(p)
    for number, state in zip(numbers, states):
        p.run("restore", number, "--git")
        assert (p.state(), git_state(p)) == state
    p.run("redo", "--turn", numbers[1], "--git")
    assert (p.state(), git_state(p)) == end
    p.run("undo", "--git")
    p.sh(p.json("redo")["reverse"])
    assert (p.state(), git_state(p)) == states[1]


@one_git
def test_a_path_in_git_takes_back_just_that(repo):
    p = repo
    p.sh("git branch one; git branch two")
    number = turn(p, "git branch -qD one two; echo 2 >a")
    p.run("restore", number, ".git/refs/heads/one", "--git")
    assert (p.sh("git branch --format='%(refname:short)'"), p.read("a")) == ("main\none\n", "2\n")


def test_a_sha256_repository(p):
    p.sh(f"git init -qb main --object-format=sha256; echo 1 >a; git add .; git commit -qm start; {SPIKE}")
    before = git_state(p)
    turn(p, f"git branch -qD spike; echo 2 >a; git add a; {COLLECT}")
    p.sh("echo m >m; git add m")
    p.run("undo", "--git")
    p.sh("git rm -qf m")
    assert git_state(p) == before


@one_git
def test_hooks_filters_and_the_callers_variables_are_out_of_play(repo):
    p = repo
    p.sh("""printf '#!/bin/sh\\ntouch %s/ran; exit 1' "$HOME" >../trap; chmod +x ../trap""")
    number = turn(p, "echo 2 >a; git commit -qam agent")
    p.sh("""echo m >m; git add m
            cp ../trap .git/hooks/reference-transaction; cp ../trap .git/hooks/post-index-change
            git config core.fsmonitor "$PWD/../trap"
            git config --global core.hooksPath "$PWD/.git/hooks" """)
    p.env |= {"GIT_INDEX_FILE": "/nowhere", "GIT_OBJECT_DIRECTORY": "/nowhere", "GIT_NAMESPACE": "other"}
    p.run("undo", number, "--git")
    assert not (p.home / "ran").exists() and p.read("a") == "1\n"
    assert p.read(".git/refs/heads/main") == p.read(".git/logs/HEAD").split()[1] + "\n"


@one_git
@pytest.mark.parametrize("obstacle", ["index.lock", "refs/heads/main.lock", "no git"])
def test_a_held_lock_or_a_missing_git_changes_nothing(repo, obstacle):
    p = repo
    turn(p, "echo 2 >a; git commit -qam agent")
    if obstacle != "no git":
        p.write(f".git/{obstacle}", "")
    before, path = git_files(p), p.env["PATH"]
    p.env["PATH"] = "/nowhere" if obstacle == "no git" else path
    error = p.json("undo", "--git", status=1)["error"]
    p.env["PATH"] = path
    assert obstacle.replace("no git", "not on PATH") in error["message"]
    assert git_files(p) == before and p.read("a") == "2\n"


@one_git
@pytest.mark.parametrize("command, answer, left", [
    ("git commit -qam agent", "y", "start"), ("git commit -qam agent", "n", "agent"),
    ("git commit -qam agent; git checkout -q --detach; git reset -q --hard HEAD~; git merge -q main",
     "y", "start")])
def test_a_terminal_offers_the_choice(repo, command, answer, left):
    p = repo
    turn(p, f"echo 2 >a; {command}")
    with on_console(p, "undo") as console:
        console.expect(r"(?s)moved branch main.*Take git back too\? \[y/N\] ")
        console.type(f"{answer}\n")
        console.expect(r"Go ahead\? \[y/N\] ")
        console.type("y\n")
        console.finish()
    assert (p.sh("git log -1 --format=%s"), p.read("a")) == (f"{left}\n", "1\n")


# ---- Upkeep ----

@one_git
def test_it_outlasts_pruning_moving_and_repair(repo):
    p = repo
    p.sh(SPIKE)
    for text in "234":
        turn(p, f"echo {text} >a; git commit -qam {text}")
    before = git_state(p)
    turn(p, f"git branch -qD spike; {COLLECT}")
    p.run("store", "prune", "--keep", 2)
    p.run("store", "verify")
    p.run("store", "repair")
    p.root = p.root.rename(p.base / "moved")
    p.run("undo", "--git")
    assert git_state(p) == before


@one_git
def test_verify_notices_damage_to_it_and_repair_takes_it_again(repo):
    p = repo
    noise = random.Random(1).randbytes(600_000)
    p.write(".git/hooks/mine", noise)
    p.save()
    for pack in (p.store / "packs").iterdir():
        pack.write_bytes(pack.read_bytes().replace(noise[300_000:300_008], bytes(8)))
    assert "hooks/mine" in p.text("store", "verify", status=1)
    p.run("store", "repair")
    p.run("store", "verify")


@one_git
def test_forgetting_git_erases_what_was_committed(repo):
    p = repo
    secret = random.Random(1).randbytes(3000)
    p.write("secret", secret)
    turn(p, "git -c core.compression=0 add secret; git commit -qm oops")
    p.sh(f"git reset -q --hard HEAD~; {COLLECT}")

    def is_stored():
        return any(secret[:64] in file.read_bytes() for file in p.store.rglob("*") if file.is_file())

    assert "forget that .git" in p.text("--yes", "store", "forget", "secret")
    assert is_stored()
    p.run("--yes", "store", "forget", ".git")
    assert not is_stored()
    before = git_state(p)
    turn(p, "rm -rf .git")
    p.run("undo")
    assert git_state(p) == before
