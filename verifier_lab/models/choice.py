"""Who plays the agents in the app. The choice is saved, so that it outlives a reload. The key never is."""

import os
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.messages import MAX_TOKENS
from verifier_lab.agents.player import BUDGET_USD, MAX_BUDGET_USD, MIN_BUDGET_USD, Plays
from verifier_lab.common.files import decode_text, write_atomically
from verifier_lab.errors import BadInput
from verifier_lab.models.endpoint import Endpoint, checked_address, key_from_environment

FILE = "player.json"
FORMAT = 1
USUAL_ADDRESS = "http://127.0.0.1:8080/v1"

Who = Literal["scripted", "claude", "model"]

# By address, so that a key goes only to the server that it was typed for. They last until the app ends.
_typed_keys: dict[str, str] = {}


class PlayerChoice(Struct, frozen=True):
    format: int = FORMAT
    who: Who | None = None  # None until the user has chosen
    base_url: str = ""
    model: str = ""
    calls_required: bool = True
    plays: Plays = "subagents"
    temperature: float = 0.0
    max_tokens: int = MAX_TOKENS
    budget_usd: Annotated[float, Meta(ge=MIN_BUDGET_USD, le=MAX_BUDGET_USD)] = BUDGET_USD  # of a run of Claude Code

    @classmethod
    def load(cls, folder: Path) -> "PlayerChoice":
        """A file that cannot be read is a choice that was not made."""
        try:
            return msgspec.json.decode(decode_text((folder / FILE).read_bytes()), type=cls)
        except (OSError, BadInput, msgspec.DecodeError):
            return cls()

    def save(self, folder: Path) -> None:
        if self.base_url:
            checked_address(self.base_url)  # one with a key in it must not reach the disk
        write_atomically(folder / FILE, msgspec.json.format(msgspec.json.encode(self)) + b"\n")

    @property
    def address(self) -> str:
        return self.base_url or os.environ.get("VERIFIER_LAB_BASE_URL", "").strip() or USUAL_ADDRESS

    @property
    def name(self) -> str:
        return self.model or os.environ.get("VERIFIER_LAB_MODEL", "").strip()

    @property
    def key(self) -> str:
        return _typed_keys.get(checked_address(self.address)) or key_from_environment()

    def keep_key(self, key: str) -> None:
        _typed_keys[checked_address(self.address)] = key.strip()

    def endpoint(self) -> Endpoint:
        return Endpoint(self.address, self.name, self.temperature, self.max_tokens, self.key)

    def flags(self) -> list[str]:
        """The same choice on the command line."""
        flags = ["--base-url", self.address, "--model", self.name, "--plays", self.plays]
        flags += ["--temperature", f"{self.temperature:g}", "--max-tokens", str(self.max_tokens)]
        if self.calls_required:
            flags.append("--require-calls")
        return flags

    def endpoint_in_use(self) -> Endpoint | None:
        return self.endpoint() if self.who == "model" else None

    def cast(self) -> Cast:
        if not self.name:
            raise BadInput("No model is chosen. Press Connect in the model's settings, and pick one.")
        return Cast(self.endpoint(), self.plays, self.calls_required)
