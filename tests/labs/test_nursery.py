"""A program that a nursery forks behaves as one that was started anew, and is as well confined."""

import os
import subprocess
import sys

import pytest

from tests.labs.test_launcher import HIDING, each_way, kernel  # noqa: F401
from tests.support import processes_in, wait_until
from verifier_lab.confining import Limits
from verifier_lab.confining.confinement import Confinement
from verifier_lab.confining.process import run_to_the_end

pytestmark = [pytest.mark.usefixtures("confining"), pytest.mark.skipif(sys.platform != "linux", reason="only there")]

LOADED = "colorsys"  # in place of the MCP SDK


def run(folder, program, imports=LOADED, **allowed):
    (folder / "main.py").write_text(program)
    launch = Confinement(**allowed).launch([sys.executable, "main.py", "a b"], folder, imports=imports)
    return run_to_the_end(launch.command, folder, launch.variables, 60)


def test_the_import_is_done_already(tmp_path):
    program = f"import sys; print({LOADED!r} in sys.modules)"
    assert [run(tmp_path, program, imports).output for imports in (LOADED, "")] == ["True\n", "False\n"]


@each_way
@pytest.mark.usefixtures("kernel")
@pytest.mark.parametrize(
    "program",
    [
        "import os, sys, neighbour; print(sys.argv[1:], __name__, os.getcwd(), sorted(os.environ), sys.stdin.read())",
        "import os, tempfile; print(tempfile.gettempdir(), os.listdir('/proc/self/fd'))",
        "import atexit, sys, threading; atexit.register(print, 2); threading.Timer(0.1, print, [1]).start(); exit(3)",
        "import os; print(b'zebra' in open('/proc/self/environ', 'rb').read()); os.kill(os.getpid(), 9)",
        "try: open('../outside', 'w')\nexcept OSError as error: exit(error.strerror)",
        "import time; held = b'x' * 300_000_000; time.sleep(30)",
    ],
)
def test_it_does_what_a_new_python_does(tmp_path, monkeypatch, program):
    monkeypatch.setenv("MADE_UP_TOKEN", "zebra")
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    (folder := tmp_path / "copy").mkdir()
    (folder / "neighbour.py").touch()
    program = f"import sys; sys.stdout.reconfigure(line_buffering=True)\n{program}"
    forked, new = (run(folder, program, imports, limits=Limits(0.2)) for imports in (LOADED, ""))
    assert forked == new


def test_a_projects_module_is_not_hidden_by_the_loaded_one(tmp_path):
    (tmp_path / f"{LOADED}.py").write_text("print('mine')")
    assert run(tmp_path, f"import {LOADED}") == (0, "mine\n")


def test_nothing_outlives_a_kill_of_the_caller(tmp_path):
    (tmp_path / "main.py").write_text(f"import os; os.system({f'{HIDING}; touch started; sleep 600'!r})")
    command, variables = Confinement().launch([sys.executable, "main.py"], tmp_path, imports=LOADED)
    with subprocess.Popen(command, cwd=tmp_path, env=variables | {"PATH": os.defpath}) as caller:
        wait_until((tmp_path / "started").exists)
        caller.kill()
    wait_until(lambda: not processes_in(tmp_path))
