import csv
import io
import json
import re
import subprocess
import sys

import pytest

from tests.support import ROOT, bare_environment
from verifier_lab.tissue.scoreboard.words import KINDS, WAYS_OF_CHECKING

NOISY = "print('hello')\ndef noisy(report, evidence):\n    print('{')\n    return evidence.label != 'severe_injury'\n"


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    command = [sys.executable, "-m", "verifier_lab", "score", "--json"]
    variables = bare_environment(home) | {"PYTHONHASHSEED": "1"}
    return subprocess.run(command, env=variables, cwd=home, capture_output=True, text=True, check=True).stdout


@pytest.fixture(scope="module")
def rows(printed):
    return {(row["checker"], row["kind"]): row for row in json.loads(printed)["rows"]}


def test_json_is_the_same_in_another_process(printed, rows, cli):
    assert cli("score", "--json", environment={"PYTHONHASHSEED": "2"}).stdout == printed
    assert list(rows) == [(checker, kind) for checker in WAYS_OF_CHECKING for kind in KINDS]


def test_the_json_has_the_figures_of_the_table(rows, cli):
    done = cli("score")
    assert done.returncode == 0, done.stderr
    missed, rejected = done.stdout.split("\n\n")[3:5]
    for table, count, among in ((missed, "wrong_recorded", "wrong_cases"), (rejected, "right_rejected", "right_cases")):
        cells = {name: cells for name, *cells in (re.split(" {2,}", line) for line in table.splitlines()[1:])}
        shares = {key: f"{row[count]} of {row[among]}" if row[among] else "–" for key, row in rows.items()}
        assert cells == {name: [shares[name, kind] for kind in KINDS] for name in WAYS_OF_CHECKING}


def test_the_docs_show_the_table_that_the_command_prints(cli):
    table = cli("score", "--all", "--check", ROOT / "checks/examples/dark_band.py").stdout
    assert "not measurements of any model" in table
    printed = [re.split(" {2,}", line)[:3] for line in table.split("\n\n")[1].splitlines()[1:]]
    manual = (ROOT / "docs/scoreboard.md").read_text(encoding="utf-8")
    shown = re.findall(r"^\| `(\S+)`[^|]*\| (\d+ of \d+) \| (\d+ of \d+) \|$", manual, re.MULTILINE)
    assert len(shown) == 9 and sorted(map(list, shown)) == sorted(printed)


def test_a_students_row_comes_first_beside_v2_and_with_no_interval(cli):
    lines = cli("score", ROOT / "docs/verifier_versions/v1_reruns_the_work.md").stdout.split("\n\n")[1].splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["v1_reruns_the_work", "v2"]
    assert "%" not in "".join(lines)


def test_a_check_that_prints_leaves_the_csv_whole(cli, tmp_path):
    (tmp_path / "noisy.py").write_text(NOISY)
    result = cli("score", "--csv", "--seed", 5, "--check", "noisy.py")
    lines = {(line["checker"], line["kind"]): line for line in csv.DictReader(io.StringIO(result.stdout))}
    assert len(lines) == (len(WAYS_OF_CHECKING) + 1) * len(KINDS)
    assert int(lines["v2+noisy", "clean"]["right_rejected"]) > 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--json", "--csv"], "not both"),
        (["--cases", "0"], "from 1 to 240"),
        (["--model", "opus"], "needs --live"),
        (["absent.md"], "absent.md"),
        (["--check", "absent.py"], "absent.py does not exist"),
    ],
)
def test_bad_input_is_refused_in_a_sentence(cli, arguments, said):
    result = cli("score", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert said in result.stderr


def test_scoring_loads_neither_the_mcp_sdk_nor_pandas():
    program = "import sys; from verifier_lab.cli import main; main(['score', '--cases', '6']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert {"mcp", "pandas", "streamlit"}.isdisjoint(loaded)
