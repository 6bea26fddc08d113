"""Write a verifier. It is checked as it is typed, and can be saved, run, compared and scored."""

import streamlit as st
from msgspec.structs import replace

from verifier_lab.agents.cast import Cast
from verifier_lab.agents.definition import MAX_DEFINITION_BYTES, AgentDefinition, parse_definition
from verifier_lab.agents.scenario import Scenario
from verifier_lab.errors import BadInput, LabError
from verifier_lab.files import decode_text, size_in_words
from verifier_lab.scoring import DEFAULT_SEED, checker_names
from verifier_lab.tissue.names import TOOLS
from verifier_lab.tissue.scenario import known_slide, usual_hand_over, verification
from verifier_lab.tissue.verifiers import RESERVED, NameTaken, Verifier, parse_verifier, review_verifier
from verifier_lab.ui.editor import live_text
from verifier_lab.ui.navigation import page
from verifier_lab.ui.pages.workbench_score import show_scores
from verifier_lab.ui.text import as_label, explaining, say
from verifier_lab.ui.visitor import workspace
from verifier_lab.ui.watching import run_controls, show_run, watched

ORIGIN = "This verifier"
MAX_UNDO = 30


def show() -> None:
    verifiers, damaged = workspace().verifiers()
    if "draft" not in st.session_state:
        st.session_state.update(draft=workspace().draft("verifier") or verifiers["v1"].text, edition=0, replaced=[])
    current = watched("trial")
    actions = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
    results = st.container(gap="xsmall")
    writing, checking = st.columns([2, 1], gap="medium")
    with writing:
        text = live_text("Definition", st.session_state.draft, f"definition_{st.session_state.edition}", rows=23)
    with checking.container(gap="xsmall"):
        with explaining():
            if text != st.session_state.draft:
                st.session_state.draft = text
                workspace().keep_draft("verifier", text)
        runnable = _review(text)
        name = _saving(text, runnable=runnable)
        st.file_uploader("Or upload a definition", key="definition_file", on_change=_take_upload, max_upload_size=1)
        for sentence in damaged:
            say(f"Skipped: {sentence}", "warning")

    def verifier() -> Verifier:
        return parse_verifier("mine" if not name or RESERVED.fullmatch(name) else name, text, ORIGIN)

    def on_the_fold(cast: Cast | None) -> Scenario:
        return verification(known_slide("fold_artifact"), verifier(), hand_over=usual_hand_over(cast))

    with actions:
        if start := st.menu_button("Start from", list(verifiers), format_func=as_label):
            _replace_draft(verifiers[start].text)
            st.rerun()
        if st.session_state.replaced:
            st.button("Undo", on_click=_undo, help="Bring back the text that was last replaced.")
        run_controls(current, "Run it on the fold", on_the_fold)
        scoring = st.toggle("Score it", key="scoring")
        if current.link and not current.running:
            sides = {"left": "v2_fold", "right": current.link}
            st.page_link(page("compare", "Compare"), label="Compare this run with v2 ›", query_params=sides)
            st.button("Close the run", on_click=current.close, type="tertiary")
    if scoring and runnable:
        [row_name] = checker_names([mine := verifier()])
        with results:
            show_scores(["v1", "v2"], {row_name: mine}, DEFAULT_SEED)
    with results:
        show_run(current, "v2_fold")


def _review(text: str) -> bool:
    """Show what is wrong with the text, and return whether it can run."""
    try:
        definition = parse_definition(text, ORIGIN)
    except BadInput as error:
        say(error, "error")
        return False
    remarks = review_verifier(definition)
    for remark in remarks:
        say(remark.text, remark.level)
    if not remarks:
        say("Nothing to point out.", "success")
    runnable = all(remark.level != "error" for remark in remarks)
    if runnable and not definition.dropped_keys:
        _tool_switches(definition)
    say("A scripted verifier follows its tools and cannot read its prose. For that, let a model play it.", "quiet")
    return runnable


def _tool_switches(definition: AgentDefinition) -> None:
    has = set(TOOLS if definition.tools is None else definition.tools)
    for tool in TOOLS:
        switched = replace(definition, tools=tuple(each for each in TOOLS if each in has ^ {tool}))
        key = f"{tool}_{tool in has}_{st.session_state.edition}"  # the text decides; the box only shows it
        st.checkbox(
            as_label(tool.split("__")[-1]), tool in has, key, on_change=_replace_draft, args=(switched.to_markdown(),)
        )


def _saving(text: str, *, runnable: bool) -> str:
    with st.container(horizontal=True, gap="xsmall"):
        name = st.text_input(
            "Name", "mine", max_chars=40, key="verifier_name", persist_state="session", label_visibility="collapsed"
        ).strip()
        save = st.button("Save", disabled=not runnable)
        st.download_button("Download", text, "tissue-verifier.md", "text/markdown", on_click="ignore")
    overwrite = st.session_state.get(f"replace_{name}", False)
    if save or overwrite:
        try:
            saved = workspace().save_verifier(name, text, overwrite=overwrite)
            say(f"Saved as {saved.name}. It is now on the Run page and the scoreboard.", "success")
        except NameTaken as error:
            say(f"{error} Choose another name, or replace it.", "warning")
            st.button("Replace it", key=f"replace_{name}")
        except LabError as error:
            say(error, "error")
    if problem := st.session_state.pop("upload_problem", None):
        say(problem, "error")
    return name


def _take_upload() -> None:
    if not (file := st.session_state.definition_file):
        return
    if file.size > MAX_DEFINITION_BYTES:
        st.session_state.upload_problem = (
            f"{file.name} is larger than the limit of {size_in_words(MAX_DEFINITION_BYTES)}."
        )
    else:
        _replace_draft(decode_text(file.getvalue()))


def _replace_draft(text: str) -> None:
    st.session_state.replaced = [*st.session_state.replaced, st.session_state.draft][-MAX_UNDO:]
    _set_draft(text)


def _undo() -> None:
    earlier = st.session_state.replaced.pop()
    if st.session_state.draft != st.session_state.untouched:  # what was typed since is kept too, behind the rest
        st.session_state.replaced.insert(0, st.session_state.draft)
    _set_draft(earlier)


def _set_draft(text: str) -> None:
    st.session_state.update(draft=text, untouched=text, edition=st.session_state.edition + 1)
    with explaining():
        workspace().keep_draft("verifier", text)
