import json
from pathlib import Path


def test_a_run_left_open_is_a_result(cli):
    done = cli("backfill", "--placement", "gate", "--fault", "missing_source", "--json")
    result = json.loads(done.stdout)
    assert (done.returncode, result["closed"], result["stale"]) == (0, False, ["jan-09"])
    assert [retry["targets"] for retry in result["retries"]] == [["jan-09"]] * 2
    assert Path(result["trace"]).is_file()


def test_the_terminal_shows_claimed_beside_actual(cli):
    lines = [" ".join(line.split()) for line in cli("backfill").stdout.splitlines()]
    assert lines[lines.index("claimed " + "#" * 14) + 1] == "actual " + "#" * 12 + ".."


def test_bad_input_is_one_sentence_and_status_2(cli):
    done = cli("backfill", "--workers", "0")
    assert (done.returncode, done.stderr) == (2, "Error: The number of workers must be from 1 to 12, not 0.\n")
