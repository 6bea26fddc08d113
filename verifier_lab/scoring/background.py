"""A score on a model in a thread of its own, outside any page, so that it survives a reload."""

import threading

from verifier_lab.errors import LabError
from verifier_lab.scoring.model_score import ModelScore


class ScoreInBackground:
    def __init__(self, job: ModelScore) -> None:
        self.job = job
        self.error: str | None = None
        self._thread = threading.Thread(target=self._work, name="score", daemon=True)
        self._thread.start()

    @property
    def done(self) -> bool:
        return not self._thread.is_alive()

    def _work(self) -> None:
        try:
            self.job.finish()
        except LabError as error:
            self.error = str(error)
