"""The process in which a user's Python file runs. `user_code.py` starts it and sends it calls."""

import faulthandler
import json
import os
import pickle
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from verifier_lab.common.loading import explain, first_line, load_file
from verifier_lab.errors import BadInput

IDLE_LIMIT_S = 60.0
GRACE_S = 5.0  # the process ends itself this much after a limit, in case its parent was killed

_opened: set[str] = set()


def call_by_name(module: ModuleType, _: object, name: str, *arguments: object) -> tuple[int, object] | None:
    """The function's first line and what it returns; None if the file has no such function."""
    function = getattr(module, name, None)
    if function is None:
        return None
    try:
        return first_line(function), function(*arguments)
    except (Exception, SystemExit) as error:
        raise BadInput(explain(error, Path(module.__file__ or ""), first_line(function))) from None


def files_opened(module: ModuleType, _: object) -> list[str]:
    """Every file that this process has opened or imported so far."""
    return list(_opened)


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not isinstance(arguments[0], int):
        _opened.add(os.path.abspath(os.fsdecode(arguments[0])))  # noqa: PTH100 - `resolve` would follow a link


def _as_json(value: Any) -> object:
    is_numpy_scalar = getattr(value, "shape", None) == ()
    return value.item() if is_numpy_scalar else str(value)


def main() -> None:
    path, call_limit_s = Path(sys.argv[1]), float(sys.argv[2])
    # The pipes move aside, so that print() goes to standard error and input() does not wait.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    nowhere = os.open(os.devnull, os.O_WRONLY)

    def receive() -> Any:
        faulthandler.dump_traceback_later(IDLE_LIMIT_S + GRACE_S, exit=True, file=nowhere)
        try:
            message = pickle.load(requests)
        except EOFError:
            os._exit(0)
        faulthandler.dump_traceback_later(call_limit_s + GRACE_S, exit=True, file=nowhere)
        return message

    def fetch() -> Any:
        print(json.dumps({"wants": True}), file=replies, flush=True)
        supplied = receive()
        if isinstance(supplied, BadInput):
            raise supplied
        return supplied

    module = None
    sys.addaudithook(_note_opening)
    receive()  # a greeting. The answer shows that Python has started, whatever the file then does
    print("{}", file=replies, flush=True)
    while True:
        function, arguments = receive()
        try:
            module = module or load_file(path)
            reply = {"result": function(module, fetch, *arguments)}
        except BadInput as error:
            reply = {"error": str(error)}
        print(json.dumps(reply, default=_as_json), file=replies, flush=True)


if __name__ == "__main__":
    from verifier_lab.confining import user_host  # calls name this module, so what they share must live there too

    user_host.main()
