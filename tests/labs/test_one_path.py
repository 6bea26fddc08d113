"""Every lab goes through the same door, and ends in the same outcome."""

import json

import pytest

from tests.endpoint import StandIn, says
from tests.support import ROOT
from verifier_lab.agents.runs import Run
from verifier_lab.labs import summarize
from verifier_lab.labs.finding import course_lab
from verifier_lab.labs.replaying import opened_labs
from verifier_lab.project.opening import load_lab
from verifier_lab.tissue.scenario import known_slide, verification

PROMISED = {"lab", "case", "verdict", "right", "why", "ending", "report", "verifier_said", "verifier_calls"}
SUMS = """
from msgspec.structs import replace

from verifier_lab.agents.summary import Card
from verifier_lab.labs import Case, Lab


class SumsLab(Lab):
    def cases(self, seed=0):
        return [Case(f"sum{n}", fields={"sum": f"{n} + 1", "say": str(n + 1 + n % 2)}, truth=n + 1) for n in range(4)]

    def card(self, recording):
        return replace(super().card(recording), truth=Card("Arithmetic", f"Adds up: {self.judge(recording).right}"))
"""
AGENT = "---\nname: {}\ndescription: An agent.\ntools: []\n---\nDo it."


def test_a_lab_made_by_code_brings_its_own_card_with_no_edit_to_the_package(cli, tmp_path):
    files = {
        "site/sums.py": SUMS,
        "sums/lab.toml": 'title = "Sums"\nworker = "w"\nchecker = "c"\nrequest = "{sum}"\ncode = "sums:SumsLab"',
        "sums/.claude/agents/w.md": AGENT.format("w"),
        "sums/versions/v1.md": AGENT.format("c"),
        "sums/scripts.py": 'def worker(agent): return agent.case["say"]\ndef checker(agent): return "CONFIRMED"',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    installed = {"PYTHONPATH": str(tmp_path / "site")}
    printed = cli("run", "--lab", "sums", "--case", "sum1", environment=installed).stdout
    assert "Arithmetic: Adds up: False" in printed
    trace = printed.split("Saved to ")[1].strip()
    assert cli("export", trace, "--with-text", "-o", "run.html", environment=installed).returncode == 0
    assert "Adds up: False" in (tmp_path / "run.html").read_text()
    [total] = json.loads(cli("score", "--lab", "sums", "--json", environment=installed).stdout)["totals"]
    assert (total["wrong_recorded"], total["wrong_cases"], total["right_cases"]) == (2, 2, 2)
    assert opened_labs() == [tmp_path / "sums"]

    with StandIn(lambda *_: says("CONFIRMED")) as server:
        for change, requests in [("", 4), ("", 4), ("# Anything in the module may change a run.", 8)]:
            (tmp_path / "site/sums.py").write_text(SUMS + change)
            cli("score", "--lab", "sums", *server.flags, environment=installed)
            assert len(server.requests) == requests
    (tmp_path / "site/sums.py").write_text("from verifier_lab.labs import Nothing")
    assert "cannot import name 'Nothing'" in cli("run", "--lab", "sums", environment=installed).stderr


def test_the_second_verifier_named_is_held_against_the_first(cli):
    assert "Against v1, v2 fixes 54 misses" in cli("score", "v1", "v2").stdout


@pytest.mark.parametrize("lab", [ROOT, "backfill", "all_tests_pass"])
def test_every_lab_prints_the_fields_that_the_manual_promises(lab, cli):
    printed = json.loads(cli("run", "--lab", lab, "--json").stdout)
    assert [field for field in PROMISED if printed.get(field) is None] == []
    assert printed["no_verdict_reason"] is None


def test_one_broken_version_does_not_block_the_others(facts, cli):
    (facts / "versions/v1.md").write_text("---\nname: half")
    done = cli("score", "--lab", facts, "--json")
    assert ([row["checker"] for row in json.loads(done.stdout)["totals"]], "v1.md" in done.stderr) == (["v2"], True)
    assert cli("run", "--lab", facts, "--verifier", "v2").returncode == 0


def test_kinds_that_differ_in_capitals_or_spaces_are_one(facts):
    case = json.loads((facts / "cases.jsonl").read_text().split("\n")[0])
    lines = [json.dumps(case | {"id": n, "kind": kind}) for n, kind in enumerate(["easy", "EASY", " easy"])]
    (facts / "cases.jsonl").write_text("\n".join(lines))
    assert list(load_lab(facts).score_sheet.kinds()) == ["easy"]


def test_a_worker_that_says_the_rejecting_word_has_had_no_second_try(facts):
    with (facts / "scripts.py").open("a") as file:
        file.write("\ndef worker(agent):\n    return 'FAIL - the letter cannot be read'\n")
    lab = load_lab(facts)
    assert lab.judge(Run(lab.scenario(lab.case(None), lab.versions.load("v2"))).finish()).remarks == ()


def test_a_crashed_check_counts_neither_way_on_the_card_too(course):
    (course / "checks/mine.py").write_text("def mine(report, evidence):\n    return 1 / 0\n")
    recording = Run(verification(known_slide("fold_artifact"), course_lab().versions.load("v2"))).finish()
    assert course_lab().judge(recording).ending == "no_verdict"
    assert summarize(recording).truth.lines[-1] == "A check is broken, so this run counts neither way."
