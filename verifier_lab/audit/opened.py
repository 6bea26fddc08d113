"""Which files a verifier opened: it read or searched one, gave it to a program, or saw it in a diff."""

import re
from collections import defaultdict
from fnmatch import fnmatchcase

from verifier_lab.audit.actions import FILE_NAME, Look
from verifier_lab.audit.auditor import Auditor
from verifier_lab.audit.evidence import ends_alike
from verifier_lab.audit.results import files_in_diff
from verifier_lab.trace import Lane, ToolCall

LISTS_A_CHANGE = re.compile(r"(?:diff|show)\b.* --(?:stat|name-only|name-status)\b")
COMMAND_CHARS = 500
NO_MATCH = ("", "No matches found", "No files found", "Exit code 1")


class Opened:
    def __init__(self, auditor: Auditor, verifier: Lane) -> None:
        self.in_diffs = files_in_diff(verifier.prompt)  # a diff may be pasted into its task
        self.saw_a_diff = bool(self.in_diffs)
        self.listed = ""  # the names of the files in a change, as git printed them
        self.is_complete = True  # False if it read files that the trace does not name, as in `cat $file`
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._patterns: set[str] = set()
        for call in auditor.calls_of(verifier):
            looks = auditor.action(call).looks
            shown = files_in_diff(call.result) if looks else []
            self.in_diffs += shown
            if not call.is_error and LISTS_A_CHANGE.search(str(call.arguments.get("command"))[:COMMAND_CHARS]):
                self.listed += call.result or ""
            for look in looks:
                self._add_look(look, call, names_its_files=bool(shown))
        for path in self.in_diffs:
            self._add(path)

    def __contains__(self, path: str) -> bool:
        if any(ends_alike(path, each) for each in self._by_name.get(path.rpartition("/")[2], ())):
            return True
        return any(fnmatchcase(f"/{path}", pattern) for pattern in self._patterns)

    def _add_look(self, look: Look, call: ToolCall, *, names_its_files: bool) -> None:
        if look.sort == "file":
            self._add(look.key)
        elif look.sort in ("call", "command"):
            for path in look.paths:
                self._add(path)
        elif look.sort == "search":
            shows_lines = look.key != "(count)" and (call.result or "").strip() not in NO_MATCH
            if shows_lines and FILE_NAME.fullmatch(look.paths[0]):
                self._add(look.paths[0])
        elif look.sort == "diff":
            self.saw_a_diff = True
            if not names_its_files:  # then it may show whatever it was not told to leave out
                for path in look.paths or ["*"]:
                    self._add(path)
                    self._patterns.add(f"*/{path.strip('/')}/*")

    def _add(self, path: str) -> None:
        if "$" in path:
            self.is_complete = False
        elif "*" in path:
            self._patterns.add(f"*/{path.lstrip('/')}")
        else:
            self._by_name[path.rpartition("/")[2]].add(path)
