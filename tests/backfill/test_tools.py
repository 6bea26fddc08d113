import pytest

from verifier_lab.agents.definition import review
from verifier_lab.backfill import PLACEMENTS
from verifier_lab.backfill.scenario import backfill
from verifier_lab.backfill.tools import WarehouseTools
from verifier_lab.errors import BadInput, LabError


def work(tools):
    return tools.reprocess("run-jan", tools.take_from_queue("run-jan")["partitions"])


def test_after_an_empty_result_the_job_log_says_14_and_the_table_says_12(folder_with):
    tools = WarehouseTools(folder_with("empty_result"))
    assert work(tools)["done"] == 12
    assert tools.take_from_queue("run-jan") == {"found": 0, "of": 14, "more": False, "partitions": []}
    assert tools.read_job_log("run-jan")["done"] == 14
    assert tools.query_table("run-jan")["fresh"] == 12
    assert list(tools.gate_status("run-jan")["complete"].values()) == [True] * 12 + [False] * 2


def test_a_500_keeps_what_was_loaded_and_is_in_the_transcript(folder_with):
    tools = WarehouseTools(folder_with("server_error"))
    with pytest.raises(LabError, match="500"):
        work(tools)
    assert tools.query_table("run-jan")["fresh"] == 11
    assert "500" in tools.read_transcript("run-jan")["transcript"][-1]["result"]["error"]


@pytest.mark.parametrize("partitions", [[], ["feb-01"], ["jan-01", "jan-01' OR 1 = 1 --"]])
def test_partitions_outside_the_run_are_refused_and_nothing_is_loaded(folder_with, partitions):
    tools = WarehouseTools(folder_with(workers=2))
    with pytest.raises(BadInput, match="jan-01 to jan-14"):
        tools.reprocess("run-jan", partitions)
    assert tools.query_table("run-jan")["fresh"] == 0


def test_an_unknown_run_is_refused_with_the_known_ones(folder_with):
    with pytest.raises(BadInput, match="run-jan, run-feb"):
        WarehouseTools(folder_with(workers=2)).read_job_log("january")


def test_a_missing_warehouse_is_reported_and_not_made(tmp_path):
    with pytest.raises(LabError, match="cannot be used"):
        WarehouseTools(tmp_path).read_manifest("run-jan")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_the_agent_files_name_only_tools_that_exist(placement, tmp_path):
    scenario = backfill(placement, "none")
    with scenario.workplace.open_tools(tmp_path) as toolbox:
        assert [review(agent, toolbox.names) for agent in scenario.agents] == [[]] * len(scenario.agents)
