"""Your own agents and repositories: labs that are folders, twins and gates. The lessons need none of this."""
