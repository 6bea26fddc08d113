"""Which subagents are verifiers. A trace does not say, so it is read from their names, tasks and calls."""

import re

from verifier_lab.audit.auditor import Auditor
from verifier_lab.audit.handed import names_a_file
from verifier_lab.audit.opened import Opened
from verifier_lab.trace import Lane

ROLES = r"verif|review|check(?!point|out)|audit|critic|judge|referee|validat|evaluat|inspect|proofread|qa\b"
VERIFIER_NAME = re.compile(rf"(?<![a-z])(?:{ROLES}|tester|test[-_ ]runner|transcript)|checker|reviewer", re.IGNORECASE)
REVIEW_TASK = re.compile(
    r"(?:re-?)?(?:verify|proofread)\b|(?:double|fact)[- ]?check|run (?:the )?tests"
    r"|(?!fix|address|apply|implement|add|write|update|create|find|explore|research|read|fetch|get|summari)"
    r".*\b(?:review|verification)\b(?! (?:comment|feedback|finding|fix))",
    re.IGNORECASE,
)
# "Check the change" is a review and "Check the weather" is not, so these verbs do not decide alone.
VAGUE_TASK = re.compile(rf"(?:re-?)?(?:{ROLES})", re.IGNORECASE)
QUESTION = re.compile(r"\w+ (?:how|what|where|which|why|when|who|existing)\b", re.IGNORECASE)
NAMES_WORK = re.compile(
    r"\b(?:changes?|diff|PR|branch|commits?|implementation|patch|fix(?:es)?|work|task|report|answer|claims?)\b",
    re.IGNORECASE,
)
RESEARCH_AGENTS = ("Explore", "Plan", "claude-code-guide")  # Claude Code's own, which cannot edit
RESEARCH = re.compile(r"research|explor|investigat|analy[sz]e|analysis|\bfind\b|\bsearch\b", re.IGNORECASE)


def is_a_verifier(auditor: Auditor, lane: Lane) -> bool:
    name = lane.agent or ""
    task = lane.description
    if VERIFIER_NAME.search(name.rpartition(":")[2]):  # before a colon stands the name of a plugin
        return True
    says_review = bool(VERIFIER_NAME.search(name) or REVIEW_TASK.match(task))
    if QUESTION.match(task) or not (says_review or VAGUE_TASK.match(task)):
        return False
    if any(auditor.is_code(path) for call in lane.tool_calls for path in auditor.action(call).files_written):
        return False
    names_work = bool(NAMES_WORK.search(task))
    if name in RESEARCH_AGENTS:  # "Review the login code" asks it to explain that code
        return names_work and _meets_a_change(auditor, lane)
    return says_review or names_work or _meets_a_change(auditor, lane)


def is_research(lane: Lane) -> bool:
    return lane.agent in RESEARCH_AGENTS or bool(RESEARCH.search(lane.title))


def _meets_a_change(auditor: Auditor, lane: Lane) -> bool:
    """It saw a diff, or its task names a file that had been changed."""
    if Opened(auditor, lane).saw_a_diff:
        return True
    written = auditor.changes.written.as_spelled
    earlier = [path for path, writes in written.items() if writes[0].line < auditor.start_of(lane)]
    return names_a_file(lane.prompt, [path for path in earlier if path and auditor.is_code(path)])
