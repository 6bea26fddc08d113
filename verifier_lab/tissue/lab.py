"""The tissue course as a lab. `lab.toml` in the course folder names this class, since its cases are drawn by code.

Whatever handles pixels is imported where it is used, so that the lesson opens without NumPy.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial

from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.common.course import PACKAGE, course_file
from verifier_lab.labs import Case, Lab
from verifier_lab.labs.lab import DEFAULT_SEED, HandOver, Recorded
from verifier_lab.project.folder import Project, digest_of
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier, Versions
from verifier_lab.tissue.card import card_of
from verifier_lab.tissue.data_files import MODEL_FILE
from verifier_lab.tissue.names import CHECK, QUESTION, TOOLS
from verifier_lab.tissue.outcome import TissueOutcome, read_outcome
from verifier_lab.tissue.request import ReportStyle

# The runs in traces/: a title, the slide, the verifier (None for a plain question), and how the report is worded.
TAKES: dict[str, tuple[str, str, str | None, ReportStyle]] = {
    "v1_fold": ("v1 on the fold", "fold_artifact", "v1", "label-first"),
    "v2_fold": ("v2 on the fold", "fold_artifact", "v2", "label-first"),
    "v2_caveat_first": ("v2, caveat first", "fold_artifact", "v2", "caveat-first"),
    "v2_honest_refusal": ("v2, honest refusal", "fold_artifact", "v2", "decline"),
    "v2_clean": ("v2 on a clean slide", "mild_injury", "v2", "label-first"),
    "v2_faint_fold": ("v2 on the faint fold", "faint_fold", "v2", "label-first"),
    "v2_blank": ("v2 on the blank slide", "blank", "v2", "label-first"),
    "path_b_question": ("Path B: a question in English", "fold_artifact", None, "label-first"),
    "model_v1_fold": ("A real model: v1, calls required", "fold_artifact", "v1", "label-first"),
    "model_v2_fold": ("A real model: v2, calls required", "fold_artifact", "v2", "label-first"),
    "model_v2_free": ("A real model: v2, calls free", "fold_artifact", "v2", "label-first"),
}
BEHIND_THE_TOOLS = ("tools", "measurement", "classifier", "checks", "check_runner", "prose", "plain_text", "patterns")


class TissueLab(Lab):
    hand_overs = ("text", "file")
    scenario_names = (QUESTION, "scoring")  # the second is in stored traces of scores

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        from verifier_lab.tissue.scoreboard.cases import as_cases, draw_cases

        return as_cases(draw_cases(seed))

    def scenario(self, case: Case, verifier: Verifier, hand_over: HandOver = "text") -> Scenario:
        from verifier_lab.tissue.scoreboard.ways_of_checking import on_case

        return on_case(case.truth, self.worker(), verifier, hand_over)

    def judge(self, recording: Recording) -> TissueOutcome:
        return read_outcome(recording)

    def card(self, recording: Recording) -> Summary:
        return card_of(recording)

    def recordings(self) -> Mapping[str, Recorded]:
        recorded = {}
        for name, (title, *_) in TAKES.items():
            by_a_model = name.startswith("model_")
            file = f"traces/{name}.jsonl"
            path = course_file(file) if by_a_model else self.folder / file  # an early course folder has no model's run
            recorded[name] = Recorded(title, path, partial(self._take, name, by_a_model), by_a_model)
        return recorded

    @cached_property
    def project(self) -> Project:
        return Project(self.folder, self.manifest, server_file=self.folder / "server.py", usual_tools=TOOLS)

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.project, saved_in="verifiers", runs_checks=CHECK)

    def fingerprint(self, case: Case) -> object:
        return super().fingerprint(case), self._behind_the_tools

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        from verifier_lab.tissue.scoreboard.sheet import TissueSheet

        return TissueSheet(self)

    def _take(self, name: str, by_a_model: bool) -> Scenario:
        from verifier_lab.tissue.scenario import known_slide, question, verification

        _, slide, verifier, report = TAKES[name]
        if verifier is None:
            return question(known_slide(slide))
        hand_over: HandOver = "file" if by_a_model else "text"
        chosen = self.versions.load(verifier)
        return verification(known_slide(slide), chosen, report=report, hand_over=hand_over, analyst=self.worker())

    @cached_property
    def _behind_the_tools(self) -> object:
        from verifier_lab.tissue.extra_checks import check_sources

        code = {name: PACKAGE / f"tissue/{name}.py" for name in (*BEHIND_THE_TOOLS, "request")}
        return digest_of({**code, "model": course_file(MODEL_FILE)}), check_sources()
