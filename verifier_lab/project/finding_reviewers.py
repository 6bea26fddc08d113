"""The reviewers that a project keeps outside `.claude/agents`. `new` names them, since only a command can start one."""

from collections.abc import Iterator
from pathlib import Path

from verifier_lab.audit.roles import VERIFIER_NAME

# As for a subagent, a file's own name must say that it reviews.
NAMED_PLACES = {
    ".claude/commands/**/*.md": "a slash command",
    ".claude/skills/*/SKILL.md": "a skill",
    ".agents/skills/*/SKILL.md": "a skill",
    "agents/*.md": "a plugin's subagent",
    "commands/*.md": "a plugin's slash command",
    "skills/*/SKILL.md": "a plugin's skill",
    ".codex/agents/*.toml": "an agent of Codex",
    ".codex/prompts/*.md": "a prompt for Codex",
    ".cursor/*/*.md*": "instructions for Cursor",
    ".gemini/commands/*.toml": "a command of Gemini CLI",
    ".github/*/*.md": "instructions for Copilot",
    ".github/workflows/*.y*ml": "a workflow",
}
ALWAYS_REVIEWERS = {".coderabbit.y*ml": "the settings of CodeRabbit"}


def other_reviewers(folder: Path) -> Iterator[str]:
    for pattern, kind in (NAMED_PLACES | ALWAYS_REVIEWERS).items():
        for path in sorted(folder.glob(pattern)):
            name = path.parent.name if path.name == "SKILL.md" else path.name
            if pattern in ALWAYS_REVIEWERS or VERIFIER_NAME.search(name):
                yield f"{path.relative_to(folder).as_posix()} ({kind})"
