"""`python launcher/__main__.py COMMAND...` runs COMMAND under the rules that one variable holds."""

import marshal
import os
import sys

if __name__ == "__main__":
    if os.environ["VERIFIER_LAB_CONFINEMENT"] == "applied":
        # Claude Code puts its shell's launcher in front of a server's, and Seatbelt refuses to confine twice.
        os.execvp(sys.argv[1], sys.argv[1:])
    sys.path.append(__file__.rsplit(os.sep, 4)[0])  # Python was started without its packages, to be quick
    from verifier_lab.confining.launcher import RULES, keeper

    keeper.launch(marshal.loads(bytes.fromhex(os.environ[RULES])), sys.argv[1:])
