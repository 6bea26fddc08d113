"""The runs that ship in `traces/`, and the scenario behind each."""

from dataclasses import dataclass
from pathlib import Path

from verifier_lab.agents.scenario import Scenario
from verifier_lab.common.course import course_file, course_folder
from verifier_lab.tissue.request import ReportStyle
from verifier_lab.tissue.verifiers import load_verifier


@dataclass(frozen=True)
class Recorded:
    name: str
    title: str
    slide: str
    verifier: str | None  # None for a plain question
    report: ReportStyle = "label-first"
    by_a_model: bool = False  # the others are scripted, and are remade whenever a tool changes

    @property
    def path(self) -> Path:
        name = f"traces/{self.name}.jsonl"
        return course_file(name) if self.by_a_model else course_folder() / name

    def scenario(self) -> Scenario:
        # Imported here because replaying needs no image library.
        from verifier_lab.tissue.scenario import known_slide, question, verification

        if self.verifier is None:
            return question(known_slide(self.slide))
        slide, verifier = known_slide(self.slide), load_verifier(self.verifier)
        return verification(slide, verifier, report=self.report, hand_over="file" if self.by_a_model else "text")


RECORDED = {
    run.name: run
    for run in (
        Recorded("v1_fold", "v1 on the fold", "fold_artifact", "v1"),
        Recorded("v2_fold", "v2 on the fold", "fold_artifact", "v2"),
        Recorded("v2_caveat_first", "v2, caveat first", "fold_artifact", "v2", "caveat-first"),
        Recorded("v2_honest_refusal", "v2, honest refusal", "fold_artifact", "v2", "decline"),
        Recorded("v2_clean", "v2 on a clean slide", "mild_injury", "v2"),
        Recorded("v2_faint_fold", "v2 on the faint fold", "faint_fold", "v2"),
        Recorded("v2_blank", "v2 on the blank slide", "blank", "v2"),
        Recorded("path_b_question", "Path B: a question in English", "fold_artifact", None),
        Recorded("model_v1_fold", "A real model: v1, calls required", "fold_artifact", "v1", by_a_model=True),
        Recorded("model_v2_fold", "A real model: v2, calls required", "fold_artifact", "v2", by_a_model=True),
        Recorded("model_v2_free", "A real model: v2, calls free", "fold_artifact", "v2", by_a_model=True),
    )
}
