"""Commands that run tests, a lint or a build, in a form that tells whether one run takes in another."""

import re
from typing import Literal, NamedTuple

Purpose = Literal["test", "lint", "build"]

PROGRAMS: dict[str, Purpose] = {
    **dict.fromkeys(("pytest", "py.test", "unittest", "jest", "vitest", "mocha", "rspec", "phpunit", "ctest"), "test"),
    **dict.fromkeys(("ruff", "flake8", "pylint", "mypy", "pyright", "eslint", "golangci-lint", "shellcheck"), "lint"),
    "tsc": "build",
}
TOOLCHAINS = {"go", "cargo", "dotnet", "swift", "deno", "mix", "mvn", "gradle", "gradlew"}
# These run a script of the project's own, which may do anything.
SCRIPT_RUNNERS = {"npm", "yarn", "pnpm", "bun", "mise", "make", "just", "task", "rake", "composer"}
PACKAGE_MANAGERS = {
    *("pip", "pip3", "pipx", "uv", "poetry", "pipenv", "pdm", "conda", "mamba", "micromamba", "npm", "yarn", "pnpm"),
    *("bun", "bundle", "gem", "composer", "mise", "apt", "apt-get", "brew", "go", "cargo", "dotnet"),
}
PACKAGE_VERBS = {
    *("install", "i", "ci", "add", "get", "sync", "fetch", "restore", "mod", "lock", "update", "upgrade", "venv"),
    *("uninstall", "remove", "list", "ls", "show", "freeze"),
}
PURPOSE_IN_NAME: dict[Purpose, re.Pattern[str]] = {
    "test": re.compile(r"(?<![a-z])(?:tests?|specs?|e2e|t$)(?![a-z])"),
    "lint": re.compile(r"(?<![a-z])(?:lint|vet|clippy|typecheck|check)(?![a-z])"),
    "build": re.compile(r"(?<![a-z])(?:build|compile)(?![a-z])"),
}
FILTER_FLAGS = {"-run", "-k", "-m", "-t", "--grep", "--filter", "--testNamePattern"}
FLAGS_WITH_A_VALUE = {"-count", "-timeout", "--timeout", "--tb", "--reporter", "--maxfail", "-n", "-o", "-tags"}
# These change how much is printed or how long it takes, not what is run.
IDLE_FLAGS = {
    *("-q", "-qq", "-v", "-vv", "-s", "-x", "-xvs", "-n", "-o", "--", "--quiet", "--verbose", "--silent", "--run"),
    *("--no-header", "--no-color", "--color", "--tb", "--reporter", "--maxfail", "-count", "-timeout", "--timeout"),
}
# These run other tests, or test something else. Of any other flag, the audit cannot tell.
WIDENING_FLAGS = ("-tags=", "-race=", "--features=", "--all-features=")
EVERYTHING = {"", ".", "test", "tests", "run", "check"}  # as in `go test ./...`, `pytest tests` and `ruff check .`


class Suite(NamedTuple):
    purpose: Purpose
    runner: str  # such as `pytest`, `go test` or `npm lint`
    is_script: bool
    folder: str  # where it was started, if that is not the working directory
    places: frozenset[str]  # the files and folders that it is limited to
    name_filter: str  # as given to `pytest -k`
    options: frozenset[str]
    after_flags: frozenset[str]  # those of `places` that may be the value of a flag, as in `--cov src`

    def takes_in(self, other: "Suite") -> bool:
        return self.reaches(other) and self.name_filter in ("", other.name_filter)

    def reaches(self, other: "Suite") -> bool:
        """Whether it takes in the other, leaving aside any filter on the names of tests."""
        if (self.runner, self.folder) != (other.runner, other.folder) or not other.options <= self.options:
            return False
        if not self.places:
            return True
        starts = tuple(place + separator for place in self.places for separator in ("/", "::"))
        return bool(other.places) and all(f"{place}/".startswith(starts) for place in other.places)

    def may_take_in(self, other: "Suite") -> bool:
        """True where the two command lines do not settle it."""
        if self.runner != other.runner:
            return self.is_script or other.is_script
        if self.name_filter and not other.name_filter:
            return False
        widest = self._replace(places=self.places - self.after_flags)
        narrowest = other._replace(
            places=other.places - other.after_flags or other.places,
            options=frozenset(option for option in other.options if option.startswith(WIDENING_FLAGS)),
        )
        return widest.reaches(narrowest)


def is_install(program: str, words: list[str]) -> bool:
    """Whether it only fetches or lists packages. `make install` and `go install` may build the work, so they do not."""
    if program in ("venv", "virtualenv"):
        return True
    if program not in PACKAGE_MANAGERS:
        return False
    operands = [word for word in words if not word.startswith("-")]
    for word in operands:
        if word in PACKAGE_VERBS:
            return not (word == "install" and program in TOOLCHAINS)
        if word in ("run", "run-script", "exec") or purpose_of(word):
            return False
    return not operands  # a bare `yarn` installs


def suite_of(program: str, words: list[str], folder: str) -> Suite | None:
    """None for any other command."""
    if program in PROGRAMS:
        return _suite(PROGRAMS[program], program, words, folder, is_script=False)
    if program in TOOLCHAINS or program in SCRIPT_RUNNERS:
        is_script = program in SCRIPT_RUNNERS
        skipped = {"run", "run-script", *IDLE_FLAGS} if is_script else IDLE_FLAGS
        task, *rest = [word for word in words if word not in skipped] or [""]
        purpose = purpose_of(task)
        if purpose is None:
            return None
        family = "npm" if program in ("yarn", "pnpm") else program  # all three run the scripts of package.json
        return _suite(purpose, f"{family} {'test' if task == 't' else task}", rest, folder, is_script=is_script)
    if program.endswith(".sh"):
        purpose = purpose_of(" ".join([program, *words[:1]]))
        return _suite(purpose, program, words, folder, is_script=True) if purpose else None
    return None


def purpose_of(name: str) -> Purpose | None:
    return next((purpose for purpose, pattern in PURPOSE_IN_NAME.items() if pattern.search(name)), None)


def _suite(purpose: Purpose, runner: str, words: list[str], folder: str, *, is_script: bool) -> Suite:
    places = set()
    options = set()
    filters = []
    after_flags: set[str] = set()
    may_be_a_value = False
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-"):
            place = word.removesuffix("...").removeprefix("./").rstrip("/")
            places.add(place)
            if may_be_a_value:
                after_flags.add(place)
            may_be_a_value = False
            continue
        flag, _, value = word.partition("=")
        if not value and (flag in FILTER_FLAGS or flag in FLAGS_WITH_A_VALUE):
            value = next(remaining, "")
        may_be_a_value = not value and flag not in IDLE_FLAGS
        if flag in FILTER_FLAGS:
            filters.append(value)
        elif flag not in IDLE_FLAGS:
            options.add(f"{flag}={value}")
    limits = frozenset(places - EVERYTHING)
    return Suite(
        purpose, runner, is_script, folder, limits, " ".join(filters), frozenset(options), frozenset(after_flags)
    )
