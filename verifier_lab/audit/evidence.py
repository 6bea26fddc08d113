"""What some agents saw and made, indexed so that looking a call up costs the same in a run of any length."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from operator import attrgetter

from verifier_lab.audit.actions import WHOLE_FILE, Action, Look, files_returned
from verifier_lab.trace import ToolCall

_line = attrgetter("line")


def latest(calls: list[ToolCall] | None, before: float) -> ToolCall | None:
    index = bisect_left(calls, before, key=_line) if calls else 0
    return calls[index - 1] if calls and index else None


def last_of(calls: Iterable[ToolCall | None]) -> ToolCall | None:
    return max(filter(None, calls), key=_line, default=None)


def between(calls: list[ToolCall], start: float, end: float, at_most: int | None = None) -> list[ToolCall]:
    """The calls from line `start` up to line `end`. Of more than `at_most`, the last ones."""
    first, last = bisect_left(calls, start, key=_line), bisect_left(calls, end, key=_line)
    if at_most is not None:
        first = max(first, last - at_most)
    return calls[first:last]


def ends_alike(one: str, other: str) -> bool:
    return f"/{one}".endswith(f"/{other}") or f"/{other}".endswith(f"/{one}")


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:3] == ":/"


class CallsByFile:
    """`src/a.py` and `/project/src/a.py` are one file. If the trace names no working directory, any may be it."""

    def __init__(self, folders: Collection[str]) -> None:
        self.as_spelled: dict[str, list[ToolCall]] = defaultdict(list)
        self._by_tail: dict[str, list[ToolCall]] = defaultdict(list)
        self._by_folder: dict[str, list[ToolCall]] = defaultdict(list)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        self._folders = folders

    def add(self, path: str, call: ToolCall) -> None:
        self.as_spelled[path].append(call)
        self._by_name[path.rpartition("/")[2]].add(path)
        for tail in self.tails(path):
            self._by_tail[tail].append(call)

    def add_with_folders(self, path: str, call: ToolCall) -> None:
        self.add(path, call)
        for folder in (path[:at] for at, character in enumerate(path) if character == "/"):
            for spelling in (folder, *self.tails(folder)):
                self._by_folder[spelling].append(call)

    def latest(self, path: str, before: float) -> ToolCall | None:
        return last_of(latest(calls, before) for calls in self.spellings(path))

    def spellings(self, path: str) -> list[list[ToolCall]]:
        """The calls on one file, in a list for each way to spell it."""
        if not self.as_spelled:
            return []
        lists = [self.as_spelled.get(each) for each in (path, *self.tails(path))] + [self._by_tail.get(path)]
        return [calls for calls in lists if calls]

    def latest_by_ending(self, path: str, before: float) -> ToolCall | None:
        """For a path from a diff. That starts at the top of a repository, which a trace does not name."""
        namesakes = self._by_name.get(path.rpartition("/")[2], ())
        return last_of(latest(self.as_spelled[each], before) for each in namesakes if ends_alike(each, path))

    def latest_under(self, path: str, before: float) -> ToolCall | None:
        """For a path that may be a folder."""
        return self.latest(path, before) or latest(self._by_folder.get(path), before)

    def tails(self, path: str) -> Iterator[str]:
        """The relative paths that an absolute one may be."""
        if not is_absolute(path):
            return
        for at, character in enumerate(path):
            if character == "/" and (not self._folders or path[:at] in self._folders):
                yield path[at + 1 :]


class Seen:
    def __init__(self, steps: Iterable[tuple[ToolCall, Action]], folders: Collection[str]) -> None:
        """`steps` are in the order in which they were made."""
        self.read_whole, self.read_in_part = CallsByFile(folders), CallsByFile(folders)
        self.written, self.returned = CallsByFile(folders), CallsByFile(folders)
        self.writes: list[ToolCall] = []
        self.suite_runs: list[ToolCall] = []
        self.tool_names: set[str] = set()
        self._folders = folders
        self._by_key: dict[Hashable, list[ToolCall]] = defaultdict(list)
        for call, action in steps:
            self.tool_names.add(call.name)
            for look in action.looks:
                self._add_look(call, look)
            if action.looks:
                self._by_key[call.name, call.result].append(call)
                for path in files_returned(call):
                    self.returned.add(path, call)
            if action.writes:
                self.writes.append(call)
                for path in action.writes:
                    self.written.add_with_folders(path, call)

    def same_look(self, look: Look, before: float) -> ToolCall | None:
        """For a file, the last call that read any of it."""
        if look.sort == "file":
            return last_of([self.read_whole.latest(look.key, before), self.read_in_part.latest(look.key, before)])
        return latest(self._by_key.get(self._key(look)), before)

    def same_result(self, call: ToolCall) -> ToolCall | None:
        return latest(self._by_key.get((call.name, call.result)), call.line)

    def maker_of(self, path: str, before: float) -> ToolCall | None:
        return self.written.latest(path, before) or self.returned.latest(path, before)

    def change_under(self, path: str, before: float) -> ToolCall | None:
        """The last write to a file, or to any file in a folder."""
        if path == "." or path in self._folders:
            return latest(self.writes, before)
        return self.written.latest_under(path, before)

    def _add_look(self, call: ToolCall, look: Look) -> None:
        if look.sort == "file":
            reads = self.read_whole if look.lines == WHOLE_FILE else self.read_in_part
            reads.add(look.key, call)
            return
        self._by_key[self._key(look)].append(call)
        if look.suite:
            self.suite_runs.append(call)

    def _key(self, look: Look) -> Hashable:
        if look.sort == "command":
            return look.key  # the files that it names may be spelled in several ways
        if look.sort != "search":
            return look
        place = look.paths[0]
        if self._folders:
            place = "." if place in self._folders else min(self.written.tails(place), key=len, default=place)
        return look.key, place
