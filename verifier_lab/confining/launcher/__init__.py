"""The program that starts every confined program. `confinement.py` writes its rules.

    launcher ── keeper ── the command, and all that it starts

The command gives up its rights for good (`rights`). The keeper stays outside, watches the limits (`limits`), and ends
every process when the command ends, or the launcher does. The launcher ends when whoever wanted the command is gone.

Landlock governs neither modes nor times of files, and in older kernels neither truncation nor signals. Linux has two
ways to close those, and some systems forbid each: `namespaces` (not Ubuntu 24.04 or Docker) and `referee` (not WSL).

It starts very often, so it imports little: `json`, `typing` and `pathlib` would double its time.
"""

RULES = "VERIFIER_LAB_CONFINEMENT"  # the variable that holds them
APPLIED = "applied"  # its value in a program that is confined already
NAMESPACES, REFEREE, SEATBELT = "namespaces", "referee", "Seatbelt"
LIMIT_MET = "It was ended, because it "  # how the keeper's last words begin
KILLED_BY = 128  # plus the signal's number is the status of a killed program, as a shell has it
