"""What some agents saw and made, indexed so that looking a call up costs the same in a run of any length."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from operator import attrgetter

from verifier_lab.audit.actions import Action, Look, files_returned
from verifier_lab.trace import ToolCall

_line = attrgetter("line")


def latest(calls: list[ToolCall] | None, before: int) -> ToolCall | None:
    index = bisect_left(calls, before, key=_line) if calls else 0
    return calls[index - 1] if calls and index else None


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:3] == ":/"


class CallsByFile:
    """`src/a.py` and `/project/src/a.py` are one file. If the trace names no working directory, any may be it."""

    def __init__(self, folders: Collection[str]) -> None:
        self.as_spelled: dict[str, list[ToolCall]] = defaultdict(list)
        self._by_tail: dict[str, list[ToolCall]] = defaultdict(list)
        self._by_folder: dict[str, list[ToolCall]] = defaultdict(list)
        self._folders = folders

    def add(self, path: str, call: ToolCall) -> None:
        self.as_spelled[path].append(call)
        for tail in self.tails(path):
            self._by_tail[tail].append(call)

    def add_with_folders(self, path: str, call: ToolCall) -> None:
        self.add(path, call)
        for folder in (path[:at] for at, character in enumerate(path) if character == "/"):
            for spelling in (folder, *self.tails(folder)):
                self._by_folder[spelling].append(call)

    def latest(self, path: str, before: int) -> ToolCall | None:
        spellings = [self.as_spelled.get(each) for each in (path, *self.tails(path))] + [self._by_tail.get(path)]
        return max(filter(None, (latest(calls, before) for calls in spellings)), key=_line, default=None)

    def latest_under(self, path: str, before: int) -> ToolCall | None:
        """For a path that may be a folder."""
        return self.latest(path, before) or latest(self._by_folder.get(path), before)

    def tails(self, path: str) -> Iterator[str]:
        """The relative paths that an absolute one may be."""
        if not is_absolute(path):
            return
        for at, character in enumerate(path):
            if character == "/" and (not self._folders or path[:at] in self._folders):
                yield path[at + 1 :]


class Evidence:
    def __init__(self, steps: Iterable[tuple[ToolCall, Action]], folders: Collection[str]) -> None:
        """`steps` are in the order in which they were made."""
        self.read, self.written, self.returned = CallsByFile(folders), CallsByFile(folders), CallsByFile(folders)
        self.writes: list[ToolCall] = []
        self.tool_names: set[str] = set()
        self._folders = folders
        self._by_key: dict[Hashable, list[ToolCall]] = defaultdict(list)
        for call, action in steps:
            self.tool_names.add(call.short_name)
            for look in action.looks:
                if look.sort == "file":
                    self.read.add(look.key, call)
                else:
                    self._by_key[self._key(look)].append(call)
            if action.looks:
                self._by_key[call.name, call.result].append(call)
                for path in files_returned(call):
                    self.returned.add(path, call)
            if action.writes:
                self.writes.append(call)
                for path in filter(None, action.writes):
                    self.written.add_with_folders(path, call)

    def same_look(self, look: Look, before: int) -> ToolCall | None:
        if look.sort == "file":
            return self.read.latest(look.key, before)
        return latest(self._by_key.get(self._key(look)), before)

    def same_result(self, call: ToolCall) -> ToolCall | None:
        return latest(self._by_key.get((call.name, call.result)), call.line)

    def maker_of(self, path: str, before: int) -> ToolCall | None:
        return self.written.latest(path, before) or self.returned.latest(path, before)

    def _key(self, look: Look) -> Hashable:
        if look.sort != "query":
            return look
        place = look.paths[0]
        if self._folders:
            place = "." if place in self._folders else min(self.read.tails(place), key=len, default=place)
        return look.key, place
