"""The tissue lesson as a lab. `lab.toml` in the course folder names this class."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Self, get_args

from verifier_lab.agents.definition import AgentDefinition
from verifier_lab.agents.messages import Tool
from verifier_lab.agents.player import Player
from verifier_lab.agents.recording import Recording
from verifier_lab.agents.scenario import Scenario
from verifier_lab.agents.summary import Summary
from verifier_lab.common.course import PACKAGE, course_file
from verifier_lab.common.files import digest_of
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.lab import DEFAULT_SEED, Lab, Recorded
from verifier_lab.labs.manifest import Manifest
from verifier_lab.labs.score_sheet import ScoreSheet
from verifier_lab.labs.verifiers import Verifier, Versions
from verifier_lab.tissue.card import card_of
from verifier_lab.tissue.data_files import MODEL_FILE
from verifier_lab.tissue.hand_over import HandOver
from verifier_lab.tissue.names import CHECK, FLAG_RULE, QUESTION, TOOLS
from verifier_lab.tissue.outcome import TissueOutcome, read_outcome
from verifier_lab.tissue.request import ReportStyle
from verifier_lab.tissue.scenario import known_slide, question, slide_case, tissue_server, verification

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
    "model_v2_free": ("A real model: v2, tool calls optional", "fold_artifact", "v2", "label-first"),
}
BEHIND_THE_TOOLS = ("tools", "measuring", "classifier", "checks", "check_runner", "prose", "plain_text", "patterns")


class TissueLab(Lab):
    """A run on one slide needs nothing of `scoreboard/`, so only the methods that serve a score import it."""

    stands_alone = True
    scenario_names = (QUESTION, "scoring")  # the second is in stored traces of scores

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        super().__init__(folder, manifest)
        self.options = {"hand_over": "text"}

    def cases(self, seed: int = DEFAULT_SEED) -> Sequence[Case]:
        """The scoreboard's. `slide_case` makes a case of any other slide."""
        from verifier_lab.tissue.scoreboard.cases import as_cases, draw_cases

        return as_cases(draw_cases(seed))

    def scenario(self, case: Case, verifier: Verifier) -> Scenario:
        if "slide" in case.fields:
            return verification(**case.fields, verifier=verifier, hand_over=self.hand_over, analyst=self.worker())
        from verifier_lab.tissue.scoreboard.ways_of_checking import on_case

        return on_case(case, self.worker(), verifier, self.hand_over)

    def judge(self, recording: Recording) -> TissueOutcome:
        return read_outcome(recording)

    def card(self, recording: Recording) -> Summary:
        return card_of(recording)

    def tools(self) -> tuple[Tool, ...]:
        return tissue_server().tools()

    def tool_names_for(self, agent: AgentDefinition) -> tuple[str, ...]:
        """Starting the server takes a second, which an agent with only the usual tools need not wait for."""
        is_usual = set(agent.tools or ()) <= set(TOOLS) and not agent.disallowed
        return TOOLS if is_usual else self.tool_names()

    @cached_property
    def versions(self) -> Versions:
        return Versions(self, saved_in="verifiers", runs_checks=CHECK, scripted_rules=(FLAG_RULE,))

    @property
    def hand_over(self) -> HandOver:
        return "file" if self.options["hand_over"] == "file" else "text"

    def set_up_for(self, player: Player, wanted: Mapping[str, str] | None = None) -> Self:
        options = {"hand_over": "file" if player.garbles_reports else "text", **(wanted or {})}
        if options not in [{"hand_over": way} for way in get_args(HandOver)]:
            raise BadInput("The tissue lab's one option is `hand_over`, which is text or file.")
        return self._with(options)

    def recordings(self) -> Mapping[str, Recorded]:
        recorded = {}
        for name, (title, *_) in TAKES.items():
            by_a_model = name.startswith("model_")
            file = f"traces/{name}.jsonl"
            path = course_file(file) if by_a_model else self.folder / file  # an early course folder has no model's run
            recorded[name] = Recorded(title, path, partial(self._take, name, by_a_model), by_a_model)
        return recorded

    @cached_property
    def score_sheet(self) -> ScoreSheet:
        from verifier_lab.tissue.scoreboard.sheet import TissueSheet

        return TissueSheet(self)

    def fingerprint(self, case: Case) -> object:
        return case, self.worker(), self._behind_the_tools

    def _take(self, name: str, by_a_model: bool) -> Scenario:
        _, slide, verifier, report = TAKES[name]
        if verifier is None:
            return question(known_slide(slide))
        lab = self._with({"hand_over": "file" if by_a_model else "text"})
        return lab.scenario(slide_case(known_slide(slide), report=report), self.versions.load(verifier))

    def _with(self, options: Mapping[str, str]) -> Self:
        lab = type(self)(self.folder, self.manifest)
        lab.options = options
        return lab

    @cached_property
    def _behind_the_tools(self) -> object:
        from verifier_lab.tissue.extra_checks import check_sources

        code = {name: PACKAGE / f"tissue/{name}.py" for name in (*BEHIND_THE_TOOLS, "request")}
        return digest_of({**code, "model": course_file(MODEL_FILE), "server": tissue_server().file}), check_sources()
