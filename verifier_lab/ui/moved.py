"""Addresses that have moved. Slides, bookmarks and stored course folders still name them, so each is sent on."""

from urllib.parse import parse_qsl, urlencode

from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send

LAB_TABS = {"run": "/run", "compare": "/compare", "edit": "/workbench", "score": "/workbench"}
BACKFILL_TABS = {"context": "grid", "limit": "chooser"}


def new_address(path: str, query: str) -> str | None:
    """None for an address that has not moved."""
    asked = dict(parse_qsl(query))
    tab = asked.get("tab", "")
    if path == "/download":
        path = "/"
    elif path == "/backfill":
        path = "/run"
        asked |= {"lab": "backfill", "tab": BACKFILL_TABS.get(tab, tab), "run": asked.pop("backfill", "")}
    elif path == "/labs":
        path = LAB_TABS.get(tab, "/" if "lab" in asked else "/run")
        asked |= {"lab": asked.get("lab", "all"), "tab": tab if path == "/workbench" else ""}
        if asked["lab"] == "backfill" and tab in ("", "run"):
            asked |= {"placement": "transcript_verifier", "fault": asked.pop("case", "")}
    elif path == "/workbench" and tab in ("model", "measured"):
        asked |= {"tab": "score", "who": tab}
    elif path == "/workbench" and tab == "gate":
        asked = {"tab": "levels"}
    elif path == "/workbench" and "checkers" in asked:
        asked |= {"tab": tab or "score", "verifiers": asked.pop("checkers")}
    else:
        return None
    query = urlencode({name: value for name, value in asked.items() if value})
    return f"{path}?{query}" if query else path


class Forwarding:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        address = scope.get("method") == "GET" and new_address(scope["path"], scope["query_string"].decode("latin-1"))
        await (RedirectResponse(address) if address else self.app)(scope, receive, send)
