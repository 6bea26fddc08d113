"""The names that Claude Code knows this scenario's agents and tools by, and the classifier's labels."""

from verifier_lab.agents.toolbox import full_tool_name

SERVER = "tissue-analyzer"
ANALYST = "tissue-analyst"
VERIFIER = "tissue-verifier"
READER = "transcript-reader"  # these two are on the scoreboard alone
REFEREE = "referee"

QUESTION = "tissue-question"  # the scenario of Path B

ANALYZE = full_tool_name(SERVER, "analyze_tissue")
CLASSIFY = full_tool_name(SERVER, "classify_tissue")
CHECK = full_tool_name(SERVER, "check_report")
TOOLS = (ANALYZE, CLASSIFY, CHECK)

LABELS = ("normal", "mild_injury", "severe_injury")

FLAG_RULE = "no label on a flagged slide"  # what a verifier can give as its `scripted_rule:`

INSTALLED = f".claude/agents/{VERIFIER}.md"
