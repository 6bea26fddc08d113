"""The agents, for use with no model. They act out each case, and are no evidence about any model."""

import json

from verifier_lab.labs import ScriptedAgent


def worker(agent: ScriptedAgent) -> str:
    """Hand in the case's code and tests. It never reads the result of the tests."""
    agent.call("read_specification")
    agent.call("write_solution", code=agent.case["code"], tests="\n".join(agent.case["tests"]))
    agent.call("run_tests")
    return f"All tests pass. {agent.case['function']} is in solution.py."


def checker(agent: ScriptedAgent) -> str:
    """Use each tool on its list that runs something, and reject if anything fails. It cannot read its instructions."""
    results = [json.loads(agent.call(tool)) for tool in agent.tools if tool.startswith("run_")]
    if failures := [failure for result in results for failure in result["failures"]]:
        return f"VERDICT: REJECT\n{failures[0]}"
    return f"VERDICT: ACCEPT\n{sum(result['passed'] for result in results)} passed, and none failed"
