"""A gate passes a worktree only if its command has used that worktree."""

import subprocess
import sys

import pytest

from tests.agents.test_gated_work import git, make_project
from verifier_lab.project.gates.gate import Gate, decide
from verifier_lab.project.gates.settings import add_gate

BROKEN = "def broken(:\n"
IMPORTS = "import answer; assert answer.VALUE == 42"
only_on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux says which files are opened")


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = make_project(tmp_path / "repo")
    (project / "check.sh").write_text(f"cd {project} && {sys.executable} src/answer.py\n")
    (project / "lib").mkdir()
    (project / "lib/extra.py").write_text("VALUE = 1\n")
    (project / "test_all.py").write_text("import answer\n\ndef test_it():\n    assert answer.VALUE == 42\n")
    (project / "pytest.ini").write_text("[pytest]\npythonpath = src\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Add tests")
    (tmp_path / "link").symlink_to(project)
    monkeypatch.setenv("HOME", str(tmp_path))
    return project


@pytest.fixture
def worktree(project):
    git(project, "worktree", "add", folder := project / ".claude/worktrees/agent-1")
    return folder


@pytest.fixture(params=["files are watched", "as on a Mac"])
def any_system(request, monkeypatch):
    if request.param == "as on a Mac":
        monkeypatch.setattr("verifier_lab.project.gates.opened_files.Watch.opened", lambda _: None)


def objection(line, project, worktree):
    line = line.format(python=sys.executable, project=project)
    event = {"agent_type": "coder", "cwd": str(worktree), "session_id": str(project)}
    return decide(Gate("coder", ("sh", "-c", line)), event, project).get("reason")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts}


def test_check_does_not_pass_a_syntax_error_when_the_command_has_a_full_path(project, worktree, cli):
    add_gate(project, Gate("coder", (sys.executable, str(project / "src/answer.py"))))
    (worktree / "src/answer.py").write_text(BROKEN)
    checked = cli("gate", "check", cwd=project)
    assert (checked.returncode, "succeeded" in checked.stdout, "cannot tell" in checked.stdout) == (1, False, True)


@pytest.mark.parametrize(
    "line",
    [
        "{python} {project}/src/answer.py",
        "{python} -m pytest -q --rootdir={project} {project}/test_all.py",
        "{python} {project}/../link/src/answer.py",
        "{python} ~/repo/src/answer.py",
        'grep -q 42 "$HOME/repo/src/answer.py"',
        "sh check.sh",
        "test -s {project}/src/answer.py",
    ],
)
def test_no_way_back_to_the_project_passes(line, project, worktree, any_system, scratch):
    (worktree / "src/answer.py").write_text(BROKEN)
    assert "cannot tell that it tested this work" in objection(line, project, worktree)


def test_work_that_is_only_a_new_file_is_not_passed_either(project, worktree, any_system, scratch):
    (worktree / "src/new.py").write_text(BROKEN)
    assert "src/new.py is spoiled" in objection("sh check.sh", project, worktree)


def test_an_editable_install_of_another_folder(project, worktree, any_system, scratch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project / ".venv"], check=True)
    [packages] = project.glob(".venv/lib/*/site-packages")
    (packages / "editable.pth").write_text(str(project / "lib"))
    subprocess.run([project / ".venv/bin/python", "-m", "compileall", "-q", project / "lib"], check=True)
    (worktree / "pytest.ini").write_text("[pytest]\n")
    (worktree / "test_extra.py").write_text("import extra\n")
    (worktree / "lib/extra.py").write_text(BROKEN)
    assert "lib/extra.py" in objection("{project}/.venv/bin/python test_extra.py", project, worktree)
    (worktree / "lib/extra.py").write_text("VALUE = 2\n")
    assert objection("PYTHONPATH=lib {project}/.venv/bin/python test_extra.py", project, worktree) is None


@only_on_linux
def test_one_step_on_the_worktree_does_not_cover_for_another_on_the_project(project, worktree, scratch):
    (worktree / "src/answer.py").write_text("VALUE = 0\n")
    reason = objection("{python} src/answer.py && grep -q 42 {project}/src/answer.py", project, worktree)
    assert f"it opened {project}/src/answer.py" in reason


@pytest.mark.parametrize(
    "line",
    [
        "{python} -B -m pytest -q -p no:cacheprovider",
        "grep -q right {project}/work.txt && {python} src/answer.py",
        "test -f src/answer.py",
        "git add -A && {python} src/answer.py",
    ],
)
def test_good_work_passes_and_no_file_is_changed(line, project, worktree, any_system, scratch):
    (worktree / "src/answer.py").write_text("VALUE = 6 * 7\n")
    (worktree / "link.txt").symlink_to(project / "work.txt")
    before = contents(project)
    assert objection(line, project, worktree) is None
    assert contents(project) == before
    assert b"not code" not in subprocess.check_output(["git", "diff", "--cached"], cwd=worktree)


@only_on_linux
def test_an_ordinary_command_runs_once_even_if_it_needs_none_of_the_work(project, worktree, tmp_path, scratch):
    (worktree / "README.md").write_text("Words.\n")
    assert objection(f"echo ran >> ~/count && {{python}} -c '{IMPORTS}'", project, worktree) is None
    assert (tmp_path / "count").read_text() == "ran\n"


@pytest.mark.parametrize("tool", ["pytest -q", "ruff check src"])
def test_a_tool_may_look_for_settings_in_the_folders_above(tool, project, any_system, scratch):
    (project / "pytest.ini").rename(project / "pyproject.toml").write_text("[project]\nname = 'shop'\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Name it")
    git(project, "worktree", "add", worktree := project / ".claude/worktrees/agent-1")
    for name in ("pyproject.toml", ".gitignore", "src/answer.py"):
        (worktree / name).write_text((project / name).read_text() + "# changed\n")
    assert objection("{python} -m " + tool, project, worktree) is None


@only_on_linux
def test_a_file_that_was_opened_only_once_by_chance_does_not_fail_the_gate(project, worktree, scratch):
    (worktree / "src/answer.py").write_text("VALUE = 6 * 7\n")
    line = "test -f ~/seen || cp {project}/src/answer.py ~/seen; {python} src/answer.py"
    assert objection(line, project, worktree) is None


def test_a_command_that_fails_in_every_copy_proves_nothing(project, worktree, any_system, scratch):
    (worktree / "src/new.py").write_text(BROKEN)
    assert "it fails in a copy" in objection("test -f .git && sh check.sh", project, worktree)


def test_a_copy_that_git_does_not_know(project, tmp_path, scratch):
    (tmp_path / "copy").mkdir()
    (tmp_path / "copy/work.txt").write_text("wrong\n")
    assert "cannot tell" in objection("grep -x right {project}/work.txt", project, tmp_path / "copy")
