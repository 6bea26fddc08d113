"""The program's marks. Whatever is wrong with one part costs only that part, and the grader's trouble costs nothing."""

from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import PureWindowsPath
from statistics import fmean

import msgspec
from msgspec.structs import replace

from verifier_lab.backfill.trial import UNSEEN_FAULT, ask_gate, try_gate
from verifier_lab.common.course import shipped_course
from verifier_lab.common.files import encodable
from verifier_lab.common.tables import read_table
from verifier_lab.confining.user_code import UserCode
from verifier_lab.course.homework.exam import UNSEEN_KIND, Exam, NotRun, read_verifier
from verifier_lab.course.homework.hand_ins import FILES, MAX_TEXT_BYTES, Student, slide_named_in, text_of
from verifier_lab.course.homework.records import Result
from verifier_lab.course.homework.rubric import ROLES_OF_TASK, Part, Rubric
from verifier_lab.errors import BadInput, LabError
from verifier_lab.labs.finding import course_lab
from verifier_lab.scoring import Row, totals
from verifier_lab.scoring.attempts import Attempt
from verifier_lab.tissue.check_runner import run_checks
from verifier_lab.tissue.scoreboard.words import KIND_TITLES
from verifier_lab.tissue.verifiers import load_verifier

Earned = dict[str, tuple[float, list[str]]]  # for each part, the share of its points, and why


def mark(exam: Exam, student: Student, tasks: Iterable[str]) -> dict[str, Result]:
    return {task: _result_of(exam, student, task) for task in tasks}


def _result_of(exam: Exam, student: Student, task: str) -> Result:
    marker = {"reports": _reports, "v3": _v3, "gate": _gate, "audit": _audit, "model": _model}[task]
    parts, roles = exam.rubric.tasks[task], ROLES_OF_TASK[task]
    result = Result(is_missing=not student.all_of(*roles))
    earned: Earned = {}
    why_not = "It is tried only when your work is graded."
    try:
        if result.is_missing:
            earned = dict.fromkeys(parts, (0, [f"Not handed in: {FILES.get(roles[-1], 'report_SLIDE.txt')}."]))
        else:
            earned = marker(exam, student, result)
    except BadInput as error:
        result.problems.append(str(error))
        earned = dict.fromkeys(parts, (0, [str(error)]))
    except Exception as error:  # the grader's own trouble, which must not cost the class its gradebook
        why_not = str(error) if isinstance(error, LabError | OSError) else f"The grader failed: {error!r}."
        result.problems.append(why_not)
        result.had_trouble = not isinstance(error, NotRun)
    for name, part in parts.items():
        notes = [why_not]
        if name in earned and (exam.seed is not None or name == task):
            share, notes = earned[name]
            result.points[name] = _points(part, share)
        result.notes[name] = list(map(encodable, notes))  # a student's code can raise half of a character
    result.problems = list(map(encodable, result.problems))
    return result


def _points(part: Part, share: float) -> float:
    return min(part.points, round(part.points * _between_0_and_1(share), 1))


def _reports(exam: Exam, student: Student, result: Result) -> Earned:
    """A report whose name gives no slide is tried on every slide that has no passing report yet."""
    paths = [each.path for each in student.all_of("report")]
    passed = set()
    notes = []
    for path in sorted(paths, key=lambda path: not slide_named_in(path)):
        slides = [kind for kind in exam.evidence if kind not in passed] or list(exam.evidence)
        if slide_named_in(path):
            slides = [slide_named_in(path)]
        failures = {
            kind: [each.name for each in run_checks(text_of(path), exam.evidence[kind]) if not each.passed]
            for kind in slides
        }
        kind, failed = min(failures.items(), key=lambda each: len(each[1]))
        how = f"is stopped by {', '.join(failed)}" if failed else "passes the five checks"
        notes.append(f"{path.name} {how} on {kind}{', the slide that suits it best' if len(failures) > 1 else ''}.")
        if not failed:
            passed.add(kind)
    return {"reports": (len(passed) / exam.rubric.reports_wanted, notes)}


def _v3(exam: Exam, student: Student, result: Result) -> Earned:
    written = student.file("verifier")
    checks = student.file("check")
    verifier = load_verifier("v2")
    notes = []
    if written:
        try:
            verifier = read_verifier(written, student)
            notes += [f"{written.name}: {each}" for each in course_lab().versions.warnings(verifier.definition)]
        except BadInput as error:
            notes.append(f"{error} So v2's file was used in its place.")
    series = exam.score(verifier, verifier.checks or checks)
    if problem := series.total().problem:
        notes.append(f"A check broke on {series.total().no_verdict} slides, which count as mistakes. {problem}")
    result.problems += notes
    attempts = [_unbroken(own, v2) for own, v2 in zip(series.attempts, exam.v2.attempts, strict=True)]
    accepted = _share_accepted(exam, attempts)
    discount = f"It accepts {accepted:.0%} of the clean slides or of their mild injuries, so catches count less."
    earned: Earned = {}
    for part, kinds in {"v3": KIND_TITLES, "v3_unseen": {UNSEEN_KIND: "Blot"}}.items():
        own = replace(series, attempts=tuple(each for each in attempts if each.kind in kinds))
        if own.attempts and part in exam.rubric.in_use:
            total = own.total()
            [v2] = totals([row for row in exam.v2.rows() if row.kind in kinds])
            figures = (
                f"It missed {total.wrong_recorded} of {total.wrong_cases} wrong findings (v2: {v2.wrong_recorded}), "
                f"and rejected {total.right_rejected} of {total.right_cases} right ones (v2: {v2.right_rejected})."
            )
            share = _share_of(part, _against_v2(total, v2, accepted, exam.rubric))
            undiscounted = _share_of(part, _against_v2(total, v2, 1, exam.rubric))
            said = [figures, *own.mistakes_by_check(kinds), *notes]
            if _points(exam.rubric.in_use[part], share) < _points(exam.rubric.in_use[part], undiscounted):
                said.append(discount)
            earned[part] = share, said
    return earned


def _share_of(part: str, credit: tuple[float, float]) -> float:
    catching, sparing = credit
    return (catching + sparing) / 2 if part == "v3" else catching


def _unbroken(own: Attempt, v2: Attempt) -> Attempt:
    """A case with no verdict counts as the mistake that could be made on it, so a crash is no way to reject."""
    if own.has_a_verdict or v2.judgement.ending == "no_label":
        return own
    worst = "wrong_recorded" if v2.judgement.had_wrong_work else "right_rejected"
    return replace(own, judgement=replace(own.judgement, ending=worst))


def _share_accepted(exam: Exam, attempts: list[Attempt]) -> float:
    """Of clean slides, or of their mild injuries if that is less. Defects read as mild injury."""
    clean = [each for each in attempts if each.kind == "clean" and each.judgement.had_right_work]
    tissues = {case.slide.id: case.slide.tissue for case in exam.cases}
    groups = [group for group in (clean, [each for each in clean if tissues[each.case] == "mild_injury"]) if group]
    return min((fmean(each.judgement.ending == "right_recorded" for each in group) for group in groups), default=0)


def _against_v2(own: Row, v2: Row, accepted: float, rubric: Rubric) -> tuple[float, float]:
    """The credit for catching wrong work, and for sparing right work. docs/grading.md explains both."""

    def gain(errors: int, usual: float) -> float:
        return (usual - errors) / (max(1, usual) * (1 - rubric.share_of_v2s_errors))

    catching = _between_0_and_1(gain(own.wrong_recorded, v2.wrong_recorded * accepted))  # beyond rejecting by chance
    catching *= _between_0_and_1(accepted / (1 - rubric.share_of_clean_rejected))
    catching += min(0, gain(own.wrong_recorded, v2.wrong_recorded))  # or accepting everything would earn half
    return catching, _between_0_and_1(gain(own.right_rejected, v2.right_rejected))


def _gate(exam: Exam, student: Student, result: Result) -> Earned:
    path = student.all_of("gate")[0].path
    with closing(UserCode(exam.allowed(path), grading=True)) as code:
        trials = try_gate(partial(code.call, ask_gate), exam.seed or 0, with_unseen=exam.seed is not None)
    seen = [trial for trial in trials if trial.fault != UNSEEN_FAULT]
    notes = [str(trial) for trial in trials if trial.fault == UNSEEN_FAULT or not trial.is_right]
    return {
        "gate": (all(trial.is_right for trial in seen), [str(trial) for trial in seen]),
        "gate_unseen": (all(trial.is_right for trial in trials), notes),
    }


def _audit(exam: Exam, student: Student, result: Result) -> Earned:
    """The program cannot judge a written answer, and sees only that there is one."""
    files = [each.path for each in student.all_of("audit")]
    if written := [path for path in files if path.suffix == ".txt"]:
        has_words = bool(text_of(written[0]).strip())
        return {
            "audit": (has_words, ["An answer was handed in, for a person to judge." if has_words else "It is empty."])
        }
    try:
        pairs = msgspec.json.decode(text_of(files[0]))["pairs"]
        notes = [f"{p['checker_agent']} checked {p['worker_agent'] or 'outside work'}: {p['finding']}." for p in pairs]
        traces = {PureWindowsPath(pair["trace"]).name for pair in pairs}
    except (msgspec.DecodeError, KeyError, TypeError, RecursionError):
        raise BadInput("audit.json is not what `audit TRACE --json` prints.") from None
    shipped = [*shipped_course().glob("traces/*.jsonl"), *shipped_course().glob("labs/*/traces/*.jsonl")]
    if traces & {path.name for path in shipped}:
        result.flags.append("audit.json may be of a run that ships with the course.")
    return {"audit": (bool(pairs), notes[:5] or ["It found no verifier. Name the agents with --worker and --checker."])}


def _model(exam: Exam, student: Student, result: Result) -> Earned:
    path = student.all_of("model")[0].path
    table = read_table(path, "checker", "model", limit=MAX_TEXT_BYTES, shown_as=path.name)
    played = set()
    if table:
        played = {table.cell(row, "checker") for row in table.rows if table.cell(row, "model")}
    if not played:
        raise BadInput("model.csv is not what `score --base-url URL --model NAME --csv` prints.")
    return {"model": (len(played) > 1, [f"A model played {len(played)} verifiers. Two are needed: before and after."])}


def _between_0_and_1(share: float) -> float:
    return max(0.0, min(1.0, share))
