"""Agent definitions, and running them: live through Claude Code, or scripted. Knows no scenario."""
