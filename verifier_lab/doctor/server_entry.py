"""Whether plain `claude` in the course folder would get the tissue tools, which `.mcp.json` tells it how to start."""

import os
import shutil

import msgspec

from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.server_process import start_server
from verifier_lab.common.course import SERVER, course_folder
from verifier_lab.common.files import read_json_object
from verifier_lab.errors import LabError
from verifier_lab.project.servers import SERVERS_FILE, VARIABLE
from verifier_lab.tissue.names import TOOLS

MEND = f"To point {SERVERS_FILE} at this Python, run `verifier-lab init . --force` in the course folder."


class _Entry(msgspec.Struct):
    command: str
    args: tuple[str, ...] = ()
    env: dict[str, str] = {}


def try_server_entry() -> str:
    server = _server()
    if "run.sh mcp" in " ".join([server.command, *server.args]):  # a clone's own entry
        if not (shutil.which(server.command) and (course_folder() / "run.sh").is_file()):
            raise LabError(f"{SERVERS_FILE} needs {server.command} and run.sh, and one is missing.\n{MEND}")
        return "It names run.sh. That was not started, because it may install packages."
    try:
        with start_server(SERVER, msgspec.structs.asdict(server), course_folder(), MEND) as toolbox:
            absent = [tool for tool in TOOLS if tool not in toolbox.names]
    except RunFailed as error:
        raise LabError(f"{SERVERS_FILE} names {server.command}. {error.fault.cause}\n{MEND}") from None
    if absent:
        raise LabError(f"The server that {SERVERS_FILE} starts does not offer {', '.join(absent)}.\n{MEND}")
    return f"It starts {SERVER} for plain `claude`."


def _server() -> _Entry:
    """With the user's variables, as Claude Code starts it. Other servers in the file are the user's own matter."""
    settings = read_json_object(course_folder() / SERVERS_FILE, SERVERS_FILE)
    try:
        entry = msgspec.convert(settings["mcpServers"][SERVER], _Entry)
    except (LookupError, TypeError, msgspec.ValidationError):
        raise LabError(f"{SERVERS_FILE} does not say how to start {SERVER}.\n{MEND}") from None
    # run.sh sets this for us, and plain `claude` has to do without it.
    variables = {name: value for name, value in os.environ.items() if name != "VERIFIER_LAB_COURSE"}
    variables |= {"CLAUDE_PROJECT_DIR": str(course_folder()), "PYTHONDONTWRITEBYTECODE": "1"}

    def filled(text: str) -> str:
        return VARIABLE.sub(lambda found: variables.get(found[1], found[0] if found[2] is None else found[2]), text)

    own = {name: filled(value) for name, value in entry.env.items()}
    return _Entry(filled(entry.command), tuple(map(filled, entry.args)), variables | own)
