"""A command as a gate on one of your own subagents. docs/gates.md describes it."""
