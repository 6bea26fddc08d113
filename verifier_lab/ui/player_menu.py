"""The menu that says who plays the agents: scripts, Claude Code, or the user's own model.

Each change is saved at once, and a run reads the saved choice at the click. No server is contacted until a button asks.
"""

import re
from collections.abc import Callable
from typing import Any

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.player import MAX_BUDGET_USD, MIN_BUDGET_USD, Player, Plays, Scripts
from verifier_lab.common.text import counted
from verifier_lab.errors import LabError
from verifier_lab.models.choice import PlayerChoice, Who
from verifier_lab.models.endpoint import MAX_TEMPERATURE, key_from_environment
from verifier_lab.models.probe import probe
from verifier_lab.ui.text import STATE_KINDS, as_label, explaining, say
from verifier_lab.ui.visitor import workspace

WHO: dict[Who, str] = {"scripted": "Scripted", "claude": "Claude Code", "model": "Your own model"}
PLAYS: dict[Plays, str] = {"verifier": "the verifier", "subagents": "the subagents", "all": "every agent"}
THIS_MACHINE = re.compile(r"(\w+://)?(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(/|$)")
MAX_LABEL_CHARS = 18
MAX_REPLY_TOKENS = 100_000


def why_not_live() -> str | None:
    try:
        workspace().claude()
    except LabError as error:
        return str(error)
    return None


def expected_player() -> Player:
    """Who would play now. Scripts stand in for a model that has not been named yet."""
    choice = workspace().player_choice()
    if choice.who == "model" and not choice.name:
        return Scripts()
    return workspace().player(choice)


def cost_note(choice: PlayerChoice) -> str:
    """For the end of a button's label. What a server elsewhere charges cannot be known."""
    if choice.who == "claude":
        return f" (costs up to about ${workspace().claude().budget_usd:g})"
    if choice.who == "model" and not THIS_MACHINE.match(choice.address):
        return " (may cost money)"
    return ""


def player_menu() -> None:
    """A visitor to a classroom gets no menu: scripts play."""
    if workspace().is_visitor:
        return
    choice = workspace().player_choice()
    off = why_not_live()
    assert choice.who
    label = choice.name[:MAX_LABEL_CHARS] if choice.who == "model" and choice.name else WHO[choice.who]
    with st.popover(as_label(f"Played by: {label}"), key="played_by"), st.container(gap="xsmall", width=560):
        offered = [who for who in WHO if who != "claude" or not off]
        _setting(
            st.radio,
            "who",
            choice.who,
            "Played by",
            options=offered,
            format_func=WHO.get,
            horizontal=True,
            label_visibility="collapsed",
        )
        if choice.who == "model":
            _model_settings(choice, choose_parts=True)
        elif choice.who == "claude":
            budget_setting()
            say("Claude Code runs with your own login. It stops a run after the reply that passes the budget.", "quiet")
        else:
            say(f"Scripts use the real tools, and cannot read an agent's instructions. {off or ''}", "quiet")


def budget_setting() -> None:
    budget = workspace().player_choice().budget_usd
    limits = MIN_BUDGET_USD, MAX_BUDGET_USD
    _setting(st.number_input, "budget_usd", budget, "Budget of a run, $", *limits, step=0.25, width=150)


def model_menu() -> None:
    """For a page on which only a model on a server can play."""
    choice = workspace().player_choice()
    label = as_label(f"Model: {choice.name[:MAX_LABEL_CHARS] or 'none yet'}")
    with st.popover(label, key="scored_model"), st.container(gap="xsmall", width=560):
        _model_settings(choice, choose_parts=False)


def _model_settings(choice: PlayerChoice, *, choose_parts: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        _setting(st.text_input, "base_url", choice.address, "Address of a server with the OpenAI API", max_chars=300)
        hint = "kept until the app ends" if choice.key and not key_from_environment() else "if it needs one"
        st.text_input(
            "Key",
            type="password",
            placeholder=hint,
            key="typed_key",
            on_change=_keep_key,
            autocomplete="off",
            width=170,
        )
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        listed = st.session_state.get("listed_models", {}).get(choice.address, [])
        names = list(dict.fromkeys(filter(None, [*listed, choice.name])))
        hint = "Press Connect, or type a name"
        _setting(
            st.selectbox,
            "model",
            choice.name or None,
            "Model",
            options=names,
            placeholder=hint,
            accept_new_options=True,
        )
        st.button("Connect", on_click=_connect, help="Ask the server which models it has.")
        testing = st.button("Test", help="Ask the model for one tool call.")
    if problem := st.session_state.pop("player_problem", None):
        say(problem, "error")
    if found := st.session_state.pop("player_found", None):
        say(found, "success")
    if testing:
        with explaining(), st.spinner("Waiting for the model…"):
            for step in probe(choice.endpoint()):
                say(step.detail, STATE_KINDS[step.state])
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        if choose_parts:
            _setting(st.selectbox, "plays", choice.plays, "It plays", options=list(PLAYS), format_func=PLAYS.get)
        _setting(st.number_input, "temperature", choice.temperature, "Temperature", 0.0, MAX_TEMPERATURE, step=0.1)
        _setting(st.number_input, "max_tokens", choice.max_tokens, "Tokens a reply", 1, MAX_REPLY_TOKENS, step=256)
    _setting(st.toggle, "calls_required", choice.calls_required, "Require calls: no answer before trying the tools")


def _setting(widget: Callable[..., Any], field: str, value: object, *arguments: Any, **settings: Any) -> None:
    """The saved choice is the only state, so that a second tab or a reload shows the same.

    It is given as the widget's default, because a closed popover never hears of a value set in the session's state.
    """
    shown, edition = st.session_state.get(f"player_{field}", (value, 0))
    if shown != value:  # it was changed elsewhere, and only a new key takes a new default
        edition += 1
    st.session_state[f"player_{field}"] = value, edition
    options = settings.get("options")
    if options is None:
        settings["value"] = value
    else:
        settings["index"] = options.index(value) if value in options else None
    widget(*arguments, key=f"player_{field}_{edition}", on_change=_save_changes, **settings)


def _save_changes() -> None:
    """All the fields at once, since one click can bring several changes and the order of their callbacks is open."""
    state, changes, taken = st.session_state, {}, {}
    for field in PlayerChoice.__struct_fields__:
        shown, edition = state.get(f"player_{field}", (None, 0))
        now = state.get(f"player_{field}_{edition}", shown)
        if now != shown:
            changes[field] = (now or "").strip() if field in ("base_url", "model") else now
            taken[f"player_{field}"] = now, edition
    try:
        if changes:
            workspace().choose_player(replace(workspace().player_choice(), **changes))
            state.update(taken)
    except LabError as error:
        state.player_problem = str(error)


def settled_choice() -> PlayerChoice:
    """For a button's callback: the choice with whatever was changed just before the click."""
    if not workspace().is_visitor:
        _keep_key()
    if problem := st.session_state.pop("player_problem", None):
        raise LabError(problem)
    return workspace().player_choice()


def _keep_key() -> None:
    _save_changes()
    key = st.session_state.get("typed_key")
    if key and "player_problem" not in st.session_state:
        workspace().player_choice().keep_key(key)
        st.session_state.typed_key = ""  # it is never sent back to the browser


def _connect() -> None:
    try:
        choice = settled_choice()
        names = choice.endpoint().models()
        st.session_state.listed_models = {choice.address: names}
        if not names:
            raise LabError("The server answers, but has no model. Load one, and press Connect again.")
        if choice.name not in names:
            workspace().choose_player(replace(choice, model=names[0]))
        st.session_state.player_found = f"The server answers, and has {counted(len(names), 'model')}."
    except LabError as error:
        st.session_state.player_problem = str(error)
