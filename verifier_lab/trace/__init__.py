"""Claude Code output, read into one lane for each agent."""
