"""For the setup check: running the course's `app.py` in Streamlit, with no browser.

This happens in a process of its own, since the check may itself be a page of the app.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from verifier_lab.common.course import course_folder
from verifier_lab.common.loading import explain
from verifier_lab.errors import LabError

LIMIT_S = 60


def try_app() -> list[str]:
    """Returns the addresses of its pages, such as `/run`."""
    app = course_folder() / "app.py"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        result = Path(scratch, "result.json")
        variables = os.environ | {"VERIFIER_LAB_COURSE": str(course_folder()), "VERIFIER_LAB_HOME": scratch}
        command = [sys.executable, "-P", "-B", "-m", __name__, str(app), str(result)]
        try:
            subprocess.run(command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=LIMIT_S)
        except subprocess.TimeoutExpired:
            raise LabError(f"app.py did not finish in {LIMIT_S} seconds.") from None
        if not result.exists():
            raise LabError("app.py ended Python before it showed a page.")
        found = json.loads(result.read_bytes())
    if found["faults"]:
        raise LabError("\n".join(found["faults"]))
    return list(found["addresses"])


def _run(app: Path) -> tuple[list[str], list[str]]:
    """The faults, and the addresses. Each page is loaded but not drawn, because some start work when they are."""
    # Imported here, so that only the trial's own process pays for them.
    from unittest import mock

    import streamlit as st
    from streamlit.testing.v1 import AppTest

    from verifier_lab.ui.navigation import Page

    try:
        compile(app.read_bytes(), str(app), "exec")
    except SyntaxError as error:
        return [explain(error, app)], []
    sys.path.insert(0, str(app.parent))  # as Streamlit's server does
    with mock.patch.object(st, "navigation", wraps=st.navigation) as menu, mock.patch.object(st.Page, "run"):
        ran = AppTest.from_file(app).run(timeout=LIMIT_S)
    for shown in ran.exception:
        lines = re.findall(rf'File "{re.escape(str(app))}", line (\d+)', "\n".join(shown.stack_trace))
        place = f"app.py, line {lines[-1]}" if lines else "app.py"
        return [f"{place}: {shown.proto.type.rpartition('.')[2]}: {shown.message.removesuffix('.')}."], []
    if not menu.called or not isinstance(menu.call_args.args[0], dict):
        return ["app.py shows no pages. It must call `show` with its list of pages."], []
    faults, addresses = [], []
    for section in menu.call_args.args[0].values():
        for page in section:
            addresses.append(f"/{page.url_path}")
            if isinstance(page, Page):
                try:
                    page.drawing_function()
                except LabError as error:
                    faults.append(str(error))
    return faults, addresses


if __name__ == "__main__":
    faults, addresses = _run(Path(sys.argv[1]))
    Path(sys.argv[2]).write_text(json.dumps({"faults": faults, "addresses": addresses}), encoding="utf-8")
