"""Verifier Lab: where should the check on an agent's work live?"""

import sys

from verifier_lab.moved import OldPaths

sys.meta_path.append(OldPaths())
