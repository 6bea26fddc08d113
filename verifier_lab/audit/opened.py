"""Which files a verifier opened: it read or searched one, gave it to a program, or saw it in a diff."""

from collections import defaultdict

from verifier_lab.audit.actions import file_name
from verifier_lab.audit.auditor import Auditor
from verifier_lab.audit.evidence import ends_alike
from verifier_lab.audit.results import files_in_diff
from verifier_lab.trace import Lane


class Opened:
    def __init__(self, auditor: Auditor, verifier: Lane) -> None:
        paths = files_in_diff(verifier.prompt)  # a diff may be pasted into its task
        self.saw_a_diff = bool(paths)
        for call in auditor.calls_of(verifier):
            shown = files_in_diff(call.result)
            paths += shown
            self.saw_a_diff |= bool(shown)
            for look in auditor.action(call).looks:
                if look.sort != "diff":
                    paths += [look.key] if look.sort == "file" else look.paths
                elif not shown:
                    self.saw_a_diff = True
                    paths.append("*")
        # False if it read files that the trace does not name, as in `cat $file` or a diff without its headings.
        self.is_complete = not any("$" in path or "*" in path for path in paths)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            self._by_name[file_name(path)].add(path)

    def has(self, path: str) -> bool:
        return any(ends_alike(path, each) for each in self._by_name.get(file_name(path), ()))
