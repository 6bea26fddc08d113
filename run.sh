#!/bin/sh
# ./run.sh          set up what is missing, then open the app
# ./run.sh setup    only set up (`setup dev` adds the tools for development)
# ./run.sh test     set up, then run every test (`test --quick` takes under two minutes)
# ./run.sh ARGS     run `verifier-lab ARGS`; see ./run.sh --help
# Set-up speaks on stderr alone: stdout may be JSON, a path, or the MCP protocol.
set -eu

course=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
unfinished=$course/.setup-unfinished
say() { printf '%s\n' "$*" >&2; }
fail() { say "Error: $*"; exit 1; }
new_enough() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1; }
python_in() { if [ -d "$1/Scripts" ]; then echo "$1/Scripts/python.exe"; else echo "$1/bin/python"; fi; }

# A stamp is written last and describes what was installed, so an interrupted or outdated set-up is done again.
wanted=$(cd "$course" && { pwd; cat requirements.txt requirements-dev.txt pyproject.toml; } | cksum)
ready() { [ "$(cat "$1/.verifier-lab-$2" 2>/dev/null)" = "$wanted" ] && [ -x "$(python_in "$1")" ]; }

make_environment() {
    for name in python3 python python3.15 python3.14 python3.13 python3.12 python3.11; do
        candidate=${PYTHON:-$name}
        if new_enough "$candidate"; then
            say "Making a virtual environment in $1"
            touch "$unfinished"
            "$candidate" -m venv --clear "$1" >&2 ||
                fail "Python could not make a virtual environment. On Debian or Ubuntu, install python3-venv."
            return
        fi
    done
    fail "Verifier Lab needs Python 3.11 or newer, and found $("${PYTHON:-python3}" -V 2>&1 | head -n 1)." \
        "Install a newer one, or name it: PYTHON=/path/to/python ./run.sh"
}

# The order matters: without a network, pip too ends by saying that it found no matching distribution.
cause_in() {
    case $1 in
        *"No space left"* | *"quota exceeded"*) echo "The disk is full: free about 1 GB and run this again." ;;
        *"Permission denied"* | *"Read-only file system"*)
            echo "A folder cannot be written to: move the course to one of your own." ;;
        *CERTIFICATE_VERIFY_FAILED*) echo "The package index's certificate was refused: ask about your proxy." ;;
        *ConnectionError* | *"onnection broken"* | *ProxyError* | *"timed out"*)
            echo "The package index cannot be reached: check the network and run this again." ;;
        *"No matching distribution"* | *"Failed building"* | *"Failed to build"* | *subprocess-exited-with-error*)
            echo "The package named above was not found ready-made for $("$python" -V) on $(uname -sm)." \
                "docs/installing.md lists the systems that have them all." ;;
        *) echo "pip's own words are above." ;;
    esac
}

set_up() {
    # Only an environment that cannot run, or that this script began and did not finish, is made anew.
    if [ -z "${VIRTUAL_ENV:-}" ] && { [ -e "$unfinished" ] || ! "$(python_in "$environment")" -V >/dev/null 2>&1; }; then
        make_environment "$environment"
    fi
    python=$(python_in "$environment")
    new_enough "$python" ||
        fail "Verifier Lab needs Python 3.11 or newer, and $environment has $("$python" -V 2>&1)."
    "$python" -m pip --version >/dev/null 2>&1 || "$python" -m ensurepip >&2
    # Someone who has installed the requirements already needs no network.
    (cd "$course" && "$python" -m pip install --dry-run --no-index -r "$2" >/dev/null 2>&1) ||
        say "Installing packages. This needs the network once, and takes a minute or two."
    said=$(exec 2>&1 && cd "$course" &&
        "$python" -m pip install --quiet --disable-pip-version-check -r "$2" &&
        "$python" -m pip install --quiet --disable-pip-version-check --no-deps --no-build-isolation -e .) ||
        { say "$said"; fail "The packages could not be installed. $(cause_in "$said")"; }
    rm -f "$unfinished"
    echo "$wanted" >"$environment/.verifier-lab-app"
    echo "$wanted" >"$environment/.verifier-lab-$1"
    fetches=yes
}

# Plain `claude` starts the server through this script with nothing activated, so the environment is remembered.
remembered=$(cat "$course/.python-used" 2>/dev/null || true)
if [ -n "${VIRTUAL_ENV:-}" ]; then
    environment=$VIRTUAL_ENV
elif [ "${1:-}" = mcp ] && ! ready "$course/.venv" app && ready "$remembered" app; then
    environment=$remembered
else
    environment=$course/.venv
fi

fetches=no
case "${1:-} ${2:-}" in
    "test "* | "setup dev") ready "$environment" dev || set_up dev requirements-dev.txt ;;
    *) ready "$environment" app || set_up app requirements.txt ;;
esac
[ "$remembered" = "$environment" ] || printf '%s\n' "$environment" >"$course/.python-used" || true
python=$(python_in "$environment")

# The rest works without the browser's packages, so a failure here ends nothing. `claude` would not wait for them.
case "${1:-}" in
    setup | test) fetches=yes ;;
    mcp) fetches=no ;;
esac
[ "$fetches" = no ] || "$python" -P -m verifier_lab.course.workbench.preparing fetch >&2 || true

case "${1:-}" in
    setup) say "Verifier Lab is set up." ;;
    test)
        shift
        cd "$course"
        "$python" -m tests.chromium >&2
        "$python" -m verifier_lab.course.workbench.preparing >&2 || true
        VERIFIER_LAB_CLAUDE=off exec "$python" -m pytest -n auto "$@"
        ;;
    *) VERIFIER_LAB_COURSE=${VERIFIER_LAB_COURSE:-$course} exec "$python" -P -m verifier_lab "$@" ;;
esac
