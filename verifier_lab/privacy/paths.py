"""Paths for a file that is handed in. A home folder can lie anywhere, so no folder above the project is named."""

import re
from collections.abc import Iterable
from pathlib import Path

from verifier_lab.privacy.names import project_path
from verifier_lab.privacy.scrubbing import Scrubber

LEFT_OUT = "..."
# Claude Code names a project's folder after its whole path: `-home-ana-code`, or `C--Users-ana-code`.
ENCODED_FOLDER = re.compile(r"(?<![^\s/\\])(?:[A-Za-z]-)?-\w*-[^\s/\\]*(?=[/\\])")
# All but the last name of a path that starts at the top of a disk, or above the working directory.
FOLDERS_OF_A_PATH = re.compile(r"(?<![\w./\\~-])(?:[A-Za-z]:|~[\w.-]*|\.\.)?[/\\](?:[^\s/\\]*[/\\])+")


class Anonymizer:
    def __init__(self, folders: Iterable[str]) -> None:
        """The names of users are learned from `folders`, and then go wherever else they stand."""
        self._scrubber = Scrubber()
        self._scrubber.learn_names([f"/home/{Path.home().name}", *folders])  # the user's own home may be elsewhere
        self._cleaned: dict[str, str] = {}  # an audit gives the same reason for many calls

    def path(self, path: str, project: str = "", otherwise: str = "") -> str:
        """A relative path, or one from the project's folder. For any other, `otherwise` or else its last name."""
        return self.text(project_path(path, project) or otherwise or re.split(r"[/\\]", path)[-1])

    def text(self, text: str) -> str:
        if text not in self._cleaned:
            scrubbed = self._scrubber.clean(ENCODED_FOLDER.sub(LEFT_OUT, text))
            self._cleaned[text] = FOLDERS_OF_A_PATH.sub(f"{LEFT_OUT}/", scrubbed)
        return self._cleaned[text]
