"""The errors that are shown to people. Each carries one sentence that names the cause and, where it can, the fix."""


class LabError(Exception):
    """The job could not be done. The command line exits with status 1."""


class BadInput(LabError, ValueError):
    """Something the user gave cannot be used. The command line exits with status 2."""
