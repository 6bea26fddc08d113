import re


def last_amount(agent):
    return re.findall(r"(?:due|Correction): (\d+)", agent.call(agent.tools[0], path=agent.case["letter"]))[-1]


def worker(agent):
    return f"The amount is {last_amount(agent)}."


def checker(agent):
    return "PASS" if f"is {last_amount(agent)}." in agent.prompt else "FAIL - the letter says otherwise"
