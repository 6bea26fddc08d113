"""Choices that live in the address, so that any view can be linked to. A wrong value there falls back, with a note."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from verifier_lab.ui.text import as_label, explaining, say

T = TypeVar("T")
# Each title and the function that draws the tab, by its name in a link.
Tabs = dict[str, tuple[str, Callable[[], None]]]

FEW_PILLS = 3  # more than these fill the row


def restore(name: str, default: T, parse: Callable[[str], T], *, key: str | None = None) -> str:
    """Give the widget its first value: the link's, else the one last chosen in this browser. Returns its key."""
    key = key or name
    remembered: dict[str, Any] = st.session_state.setdefault("remembered", {})
    if key not in st.session_state:
        st.session_state[key] = remembered.get(key, default)
        text = st.query_params.get(name)
        if text is not None:
            try:
                st.session_state[key] = parse(text)
            except ValueError:
                st.session_state[key] = default
                add_note(f'The link\'s {name}, "{text[:40]}", is not one of the choices. Using {default} instead.')
    return key


def restore_choice(name: str, options: Collection[T], default: T, *, key: str | None = None) -> str:
    def parse(text: str) -> T:
        for option in options:
            if str(option) == text:
                return option
        raise ValueError(text)

    key = restore(name, default, parse, key=key)
    if st.session_state[key] not in options:  # a saved run or verifier that has gone since
        st.session_state[key] = default
    return key


def control(widget: Callable[..., Any], label: str, *arguments: Any, key: str, **options: Any) -> Any:
    """Draw a restored widget, with its value as its default too.

    Streamlit sends a restored value only once. A browser that is still loading the widget misses it, and shows zero.
    """
    value = st.session_state[key]
    if widget.__name__ in ("selectbox", "radio"):
        options["index"] = list(arguments[0]).index(value)
    else:
        options["default" if widget.__name__ in ("segmented_control", "pills") else "value"] = value
    return widget(label, *arguments, key=key, **options)


def choice(widget: Callable[..., Any], name: str, label: str, options: Collection[T], default: T, **look: Any) -> T:
    """A widget for one of `options`, which the address holds under `name`. `look` is passed on to the widget."""
    key = restore_choice(name, options, default, key=look.pop("key", name))
    chosen: T = control(widget, label, list(options), key=key, **look)
    return publish(name, chosen, default, key=key)


def number(widget: Callable[..., Any], name: str, label: str, least: int, most: int, default: int, **look: Any) -> int:
    """A widget for a whole number, which the address holds under `name`."""

    def parse(text: str) -> int:
        if not least <= int(text) <= most:
            raise ValueError(text)
        return int(text)

    key = restore(name, default, parse, key=look.pop("key", name))
    chosen: int = control(widget, label, least, most, key=key, **look)
    return publish(name, chosen, default, key=key)


def pills(
    name: str, label: str, options: list[str], default: list[str], key: str, titles: Mapping[str, str] | None = None
) -> list[str]:
    """A choice of several, which the address holds with commas between them."""

    def parse(text: str) -> str:
        if not set(text.split(",")) <= set(options):
            raise ValueError(text)
        return text

    if key not in st.session_state:
        linked = st.session_state.pop(restore(name, ",".join(default), parse, key=f"{key}_names"))
        st.session_state[key] = linked.split(",")
    if not set(st.session_state[key]) <= set(options):
        st.session_state[key] = [option for option in st.session_state[key] if option in options]
    width = "stretch" if len(options) > FEW_PILLS else "content"
    shown = {option: as_label((titles or {}).get(option, option)) for option in options}
    look: dict[str, Any] = {"format_func": shown.get, "label_visibility": "collapsed", "width": width, "wrap": True}
    picked = control(st.pills, label, options, selection_mode="multi", key=key, **look)
    chosen = [option for option in options if option in picked]
    publish(name, ",".join(chosen), ",".join(default), key=f"{key}_names")
    return chosen


def publish(name: str, value: T, default: T | None = None, *, key: str | None = None) -> T:
    """Put a choice in the address, unless it is the default."""
    st.session_state.setdefault("remembered", {})[key or name] = value
    wanted = None if value == default or value is None else str(value)
    if st.query_params.get(name) != wanted:
        if wanted is None:
            del st.query_params[name]
        else:
            st.query_params[name] = wanted
    return value


def add_note(text: str) -> None:
    st.session_state.setdefault("link_notes", []).append(text)


def show_notes(place: DeltaGenerator) -> None:
    if notes := st.session_state.pop("link_notes", []):
        with place.container(gap="xxsmall"):
            for note in notes:
                say(note, "warning")


def show_tabs(views: Tabs, default: str, key: str) -> None:
    notes = st.empty()
    name, tab = tabs({name: title for name, (title, _) in views.items()}, default, key)
    with tab, explaining():
        views[name][1]()
    show_notes(notes)


def tabs(titles: dict[str, str], default: str, key: str) -> tuple[str, Any]:
    """Tabs of which only the open one is run. Returns its name and its container."""
    names = {title: name for name, title in titles.items()}
    if key not in st.session_state:
        st.session_state[key] = titles[st.session_state.pop(restore_choice("tab", titles, default, key=f"{key}_name"))]
    containers = st.tabs(list(names), key=key, on_change=lambda: forget("left", "right"))  # rows of one tab only
    name = publish("tab", names[st.session_state[key]], default, key=f"{key}_name")
    return name, containers[list(titles).index(name)]


def forget(*names: str) -> None:
    for name in names:
        if name in st.query_params:
            del st.query_params[name]
