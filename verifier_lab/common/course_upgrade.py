"""Giving a stored course folder the Labs page, which its `app.py` did not list."""

import hashlib

from verifier_lab.common.course import course_folder, shipped_course
from verifier_lab.common.files import read_text, write_atomically
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.errors import LabError

EARLIER_APP = "58edc3b9b30c90c1163e17a3d9cccb7e22bdda38c64674989a0091d9ad3601f8"  # SHA-256 of tests/formats/1/app.py
EARLIER_OPENING = '"""The app is its list of pages'
ADD_LABS = 'To get the Labs page, add the line `page("labs", "Labs"),` to the list in app.py.'


def app_is_outdated() -> bool:
    """Whether `app.py` is just as an earlier `init` wrote it. Then it holds none of the user's work."""
    return hashlib.sha256(_app_text().encode()).hexdigest() == EARLIER_APP


def upgrade_app() -> str | None:
    """Returns what the user should be told. An `app.py` that was edited is never changed."""
    if app_is_outdated():
        try:
            write_atomically((course_folder() / "app.py").resolve(), (shipped_course() / "app.py").read_bytes())
        except LabError as error:
            return f"{error} {ADD_LABS}"
        return "Your app.py was from an earlier release, and you had not changed it. It now lists the Labs page too."
    text = _app_text()
    if text.startswith(EARLIER_OPENING) and "labs" not in text:
        return f"Your app.py is from an earlier release. {ADD_LABS}"
    return None


def _app_text() -> str:
    return read_text(course_folder() / "app.py", MAX_SOURCE_BYTES, "app.py")
