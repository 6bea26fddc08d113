"""A student's work as the files that `grade` reads. None of their code runs here, so a loop cannot stop a hand-in."""

import io
import symtable
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

from verifier_lab.course.workbench.levels import AnyStep, ChecksStep, GateStep, Levels, MeasureStep, ReportStep, RunStep
from verifier_lab.course.workbench.playing import checks, gate
from verifier_lab.errors import BadInput

ANSWERS, AUDIT = "answers.txt", "audit.txt"

Work = Mapping[str, str]  # as web/work.js keeps it


@dataclass
class HandIn:
    files: dict[str, str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def as_zip(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in self.files.items():
                archive.writestr(name, text)
        return buffer.getvalue()


def hand_in(levels: Levels, work: Work) -> HandIn:
    """A starting point that was not changed is not the student's work, and is left out."""
    made = HandIn()
    answers = [work.get("name", "").strip()]
    of_checks: dict[str, str] = {}
    for number, level in enumerate(levels.levels, start=1):
        if level.question:
            written = work.get(f"answer/{level.id}", "").strip()
            section = f"== {number}. {level.title} ==\n\n{level.question.strip()}\n\n{written or 'No answer.'}\n"
            if written and any(isinstance(step, RunStep) for step in level.steps):  # which has a part in the rubric
                made.files[AUDIT] = made.files.get(AUDIT, "") + section
            else:
                answers.append(section)
        for place, step in enumerate(level.steps, start=1):
            text = work.get(f"text/{step.id}", step.start)
            where = f"level {number}" if len(level.steps) == 1 else f"level {number}, step {place}"
            if text.strip() in ("", step.start.strip()):
                continue
            if not isinstance(step, ChecksStep):
                made.files |= _file_of(step, text)
            elif _names_in(text) is None:  # it would cost the other levels' checks their points
                made.files[f"answer_{step.id}.txt"] = text
                made.remarks.append(
                    f"Python cannot read your code of {where}, so it is handed in as text and earns nothing."
                )
            else:
                of_checks[where] = text
    if of_checks:
        made.files[checks.FILE] = _joined(of_checks)
    made.files[ANSWERS] = "\n\n".join(each.strip() for each in answers).strip() + "\n"
    return made


def _file_of(step: AnyStep, text: str) -> dict[str, str]:
    if isinstance(step, ReportStep) and not step.would_fail:
        return {f"report_{step.slide}.txt": text}
    if isinstance(step, GateStep):
        return {gate.FILE: text}
    if isinstance(step, MeasureStep):  # a person reads it. As Python, the grader would take it for a check
        return {f"answer_{step.id}.txt": text}
    return {}


def _joined(sources: Mapping[str, str]) -> str:
    """In one file, a name from a later level would silently replace an earlier level's."""
    defined_in: dict[str, str] = {}
    for where, source in sources.items():
        for name in _names_in(source) or ():
            if defined_in.setdefault(name, where) != where:
                raise BadInput(
                    f"Your checks go into one file, and `{name}` is defined in both {defined_in[name]} and {where}. "
                    "Rename or delete it in one of them."
                )
    return "\n\n".join(f"# From {where}\n\n{source.rstrip()}\n" for where, source in sources.items())


def _names_in(source: str) -> list[str] | None:
    """Those that it defines at its top. None if it does not compile."""
    try:
        compile(source, checks.FILE, "exec")
        symbols = symtable.symtable(source, checks.FILE, "exec").get_symbols()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return [each.get_name() for each in symbols if each.is_assigned() and not each.get_name().startswith((".", "__"))]
