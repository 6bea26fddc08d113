"""A lab's `scripts.py`, which plays its agents with no model. Anyone may have written it, so it is confined."""

import threading
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from verifier_lab.agents.definition import AgentDefinition, as_offered
from verifier_lab.agents.faults import RunFailed
from verifier_lab.agents.messages import Call, Conversation, Policy, Reply
from verifier_lab.agents.toolbox import short_name
from verifier_lab.common.files import read_text
from verifier_lab.common.loading import MAX_SOURCE_BYTES
from verifier_lab.confining.confinement import Confinement, how_to_allow
from verifier_lab.confining.user_code import UserCode
from verifier_lab.errors import BadInput
from verifier_lab.labs.cases import Case
from verifier_lab.labs.scripted_agent import ScriptedAgent, next_step, roles_in
from verifier_lab.labs.verdict_form import in_the_form

SCRIPTS_FILE = "scripts.py"
JUDGE_FILE = "judge.py"
MEND_IT = "Mend that, and run it again."
STEP_LIMIT_S = 60.0

_starting = threading.Lock()


class LabScripts:
    def __init__(self, folder: Path, confinement: Confinement) -> None:
        self._path, self._confinement = folder / SCRIPTS_FILE, confinement

    def roles(self) -> list[str]:
        """Which of `worker` and `checker` the file defines. Raises `BadInput` if it does not load."""
        return list(self._ask(roles_in)) if self._path.exists() else []

    def policy(self, role: str, case: Case, own_words: Sequence[str] = ()) -> Policy | None:
        """A checker's answer may start with one of the lab's `own_words`."""
        if role not in self.roles():
            return None
        told = {"id": case.id, "kind": case.kind, **case.fields}
        if case.work:
            told |= {"task": case.work.task, "report": case.work.report}

        def reply(definition: AgentDefinition, conversation: Conversation) -> Reply:
            full_names = {short_name(tool): tool for tool in definition.tools or ()}
            results = [exchange.result for exchange in conversation.exchanges]
            try:
                step = self._ask(next_step, role, ScriptedAgent(told, conversation.prompt, full_names, results))
            except BadInput as error:
                step = {"problem": str(error)}
            if "problem" in step:
                raise RunFailed("lab", step["problem"], how_to_allow(step["problem"]) or MEND_IT)
            if "answer" in step:
                return Reply(in_the_form(step["answer"], own_words) if own_words else step["answer"])
            return Reply(calls=(Call(full_names.get(as_offered(step["tool"]), step["tool"]), step["arguments"]),))

        return reply

    def _ask(self, function: Callable[..., Any], *arguments: object) -> Any:
        with _starting:
            code = _process_for(self._path, read_text(self._path, MAX_SOURCE_BYTES, SCRIPTS_FILE), self._confinement)
        try:
            return code.call(function, *arguments)
        except BadInput:
            _process_for.cache_clear()  # its process is gone, and the next run deserves a new one
            raise


@lru_cache(maxsize=4)
def _process_for(path: Path, source: str, confinement: Confinement) -> UserCode:
    """One for all the runs of a score. A changed `source` gets a new one."""
    return UserCode(path, call_limit_s=STEP_LIMIT_S, confinement=confinement)
