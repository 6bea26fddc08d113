"""A small project with a history, and ways to look at it that use nothing of `cases`."""

import json
import os
import subprocess
import sys

TEST_COMMAND = (sys.executable, "-B", "-S", "run_tests.py")
RUNNER = """\
import glob
for name in sorted(glob.glob("tests/test_*.py")):
    exec(open(name).read(), {})
"""
FIRST = {
    "run_tests.py": RUNNER,
    "shop.py": "def total(price, tax):\n    return sum([price, tax])\n",
    "tests/test_total.py": "import shop\nassert shop.total(3, 1) == 4\n",
}
TOTAL = "def total(price, tax):\n    return round(price + tax, 2)\n"
ADULT = "def is_adult(age):\n    return age >= 18\n"
STOCK = "def is_empty(count):\n    return count == 0"  # with no last line end
# The old tests use `total`, so they catch a defect in it. They know nothing of the other two.
LATER = {
    "Round totals to cents": {
        "shop.py": TOTAL,
        "tests/test_cents.py": "import shop\nassert shop.total(0.1, 0.2) == 0.3\n",
    },
    "Add the age check\n\nSigned-off-by: Ann <ann@example.invalid>": {
        "my rules/âge.py": ADULT.replace("\n", "\r\n"),
        "tests/test_age.py": "exec(open('my rules/\\xe2ge.py').read())\nassert is_adult(18) and not is_adult(17)\n",
    },
    "Say when the stock is empty": {
        "stock.py": STOCK,
        "tests/test_stock.py": "import stock\nassert stock.is_empty(0)\n",
    },
    "Write the manual": {"README.md": "Later history.\n"},
}


def git(folder, *arguments):
    variables = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_OPTIONAL_LOCKS": "0"}
    command = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.invalid", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=variables, capture_output=True, errors="replace", check=True).stdout


def commit(folder, message, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    git(folder, "add", "--", *files)
    git(folder, "commit", "-m", message)


def build(folder, later=LATER, first=FIRST):
    folder.mkdir()
    git(folder, "init", "-b", "trunk")
    for message, files in {"Start": first, **later}.items():
        commit(folder, message, files)
    return folder


def cases_in(folder):
    return [json.loads(line) for line in (folder / "cases.jsonl").read_text().splitlines()]


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
