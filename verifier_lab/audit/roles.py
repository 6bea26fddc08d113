"""Which subagents are verifiers: those whose own name says so. What an agent was asked, or did, decides nothing."""

import re

from verifier_lab.trace import Lane

ROLES = r"verif|review|check(?!point|out)|audit|critic|judge|referee|validat|evaluat|inspect|proofread|qa\b"
VERIFIER_NAME = re.compile(rf"(?<![a-z])(?:{ROLES}|tester|test[-_ ]runner)|checker|reviewer", re.IGNORECASE)


def is_a_verifier(lane: Lane) -> bool:
    own_name = (lane.agent or "").split(":", 1)[-1]  # before a colon stands the name of a plugin
    return bool(VERIFIER_NAME.search(own_name))
