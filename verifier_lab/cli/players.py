"""The flags that say who plays the agents: scripts, Claude Code, or a model on a server."""

import os
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from typing import TYPE_CHECKING, Any, get_args

import click

from verifier_lab.agents.messages import MAX_TOKENS
from verifier_lab.agents.player import BUDGET_USD, MAX_BUDGET_USD, MIN_BUDGET_USD, Player, Plays, Scripts
from verifier_lab.cli.options import unconfined_option
from verifier_lab.errors import BadInput
from verifier_lab.tissue.hand_over import HandOver

if TYPE_CHECKING:
    from verifier_lab.models.endpoint import Endpoint

Command = Callable[..., int]


def _only_one(_context: click.Context, _option: click.Parameter, names: tuple[str, ...]) -> str | None:
    if len(set(names)) > 1:
        raise BadInput("Give one --model. Only `score` compares several.")
    return names[0] if names else None


base_url_option = click.option("--base-url", metavar="URL", help="A server with the OpenAI API, such as llama.cpp's.")
model_option = click.option(
    "--model", metavar="NAME", multiple=True, callback=_only_one, help="The model, for --base-url or --live."
)
models_option = click.option(
    "--model",
    "models",
    metavar="NAME",
    multiple=True,
    help="The model, for --base-url or --live. Repeat it to compare.",
)
hand_over_option = click.option(
    "--hand-over",
    type=click.Choice(get_args(HandOver)),
    help="How the report reaches check_report. Default: file with --base-url, else text.",
)
OPTIONS = (
    click.option("--live", is_flag=True, help="Use Claude Code with your own login. This costs money."),
    click.option(
        "--budget",
        type=click.FloatRange(MIN_BUDGET_USD, MAX_BUDGET_USD),
        metavar="USD",
        help="Claude Code stops a run after the reply that passes this. Default: 1.",
    ),
    base_url_option,
    click.option("--require-calls", is_flag=True, help="No agent may answer until it has tried its tools."),
    click.option("--plays", type=click.Choice(get_args(Plays)), help="Whom the model plays. Scripts play the rest."),
    click.option("--temperature", type=float, metavar="T", help="Default: 0."),
    click.option("--max-tokens", type=int, metavar="N", help=f"The longest reply. Default: {MAX_TOKENS}."),
    unconfined_option,
)


@dataclass(frozen=True)
class PlayerFlags:
    live: bool = False
    model: str | None = None
    base_url: str | None = None
    require_calls: bool = False
    plays: Plays | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    budget: float | None = None

    def player(self) -> Player:
        """The variables only fill in what a flag leaves out: with no flag at all, scripts play."""
        if self == PlayerFlags():
            return Scripts()
        # Scripts need none of the code that reaches a model.
        from verifier_lab.agents.cast import Cast
        from verifier_lab.agents.claude_code import ClaudeCode, find_claude
        from verifier_lab.agents.live import silence_limit

        silence_limit()  # a bad value is refused now, not in mid-run
        if self.budget and not self.live:
            raise BadInput("--budget is for --live. What a server charges cannot be known here.")
        if self.is_a_server:
            return Cast(self.endpoint(), self.plays or "subagents", self.require_calls)
        for_claude = PlayerFlags(live=True, model=self.model, plays=self.plays, budget=self.budget)
        if self != for_claude or self.plays == "subagents":
            takes = "takes only --model, --budget, and --plays verifier or all"
            raise BadInput(f"--live means Claude Code, which {takes}. For a server, leave out --live.")
        return ClaudeCode(find_claude(), self.model, self.budget or BUDGET_USD, plays=self.plays or "all")

    @property
    def is_a_server(self) -> bool:
        return self != PlayerFlags() and not self.live

    def endpoint(self) -> "Endpoint":
        from verifier_lab.models.endpoint import Endpoint

        address = self.address
        if not address:
            needs = "--model needs --live, or" if self.model else "A model needs"
            raise BadInput(f"{needs} --base-url URL (or VERIFIER_LAB_BASE_URL): a scripted run uses no model.")
        name = self.name
        if not name:
            raise BadInput("Name the model with --model. `./run.sh doctor --base-url URL` lists the server's.")
        return Endpoint(
            address, name, self.temperature or 0.0, MAX_TOKENS if self.max_tokens is None else self.max_tokens
        )

    @property
    def address(self) -> str:
        return self.base_url or os.environ.get("VERIFIER_LAB_BASE_URL", "").strip()

    @property
    def name(self) -> str:
        return self.model or os.environ.get("VERIFIER_LAB_MODEL", "").strip()


def options_of(hand_over: str | None) -> dict[str, str]:
    """The lab's own options that the user gave."""
    return {"hand_over": hand_over} if hand_over else {}


def player_options(command: Command, model: Callable[[Command], Command] = model_option) -> Command:
    """Adds the flags, and passes them to the command as one argument, `flags`."""

    @wraps(command)
    def with_flags(**arguments: Any) -> int:
        given = {field.name: arguments.pop(field.name) for field in fields(PlayerFlags) if field.name in arguments}
        return command(flags=PlayerFlags(**given), **arguments)

    decorated: Command = with_flags
    for option in reversed((*OPTIONS[:3], model, *OPTIONS[3:])):
        decorated = option(decorated)
    return decorated


def options_for_several_models(command: Command) -> Command:
    """The same, but the command gets the names as `models`, and `flags` has none."""
    return player_options(command, models_option)
