"""A simulated student: a browser's side of Streamlit's protocol, with nothing drawn."""

import asyncio
import json
from http.client import HTTPConnection
from typing import Any

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Subprotocol

from verifier_lab.ui.text import as_label

ANSWER_WAIT_S = 60


class Student:
    socket: ClientConnection

    def __init__(self, port: int) -> None:
        self.port, self.cookie, self.page, self.query = port, "", "", ""
        self.widget_ids: dict[str, str] = {}
        self.view: dict[str, Any] = {}  # the last run or lesson that the board was given
        self.charts = 0
        self._page_hash = ""
        self._cached: dict[str, ForwardMsg] = {}  # a browser tells the server which large messages it still has
        self._values: dict[str, WidgetState] = {}
        self._fragments: dict[str, str] = {}  # of each widget that is in one
        self._refresh: tuple[float, str] | None = None

    async def download(self, paths: list[str]) -> None:
        def fetch() -> None:
            connection = HTTPConnection("127.0.0.1", self.port, timeout=ANSWER_WAIT_S)
            for path in paths:
                connection.request("GET", path, headers={"Cookie": self.cookie, "Accept-Encoding": "gzip"})
                response = connection.getresponse()
                response.read()
                if response.status != 200:
                    raise RuntimeError(f"{path} answered {response.status}")
                if (cookie := response.getheader("set-cookie", "")).startswith("verifier_lab_visitor"):
                    self.cookie = cookie.partition(";")[0]
            connection.close()

        await asyncio.to_thread(fetch)

    async def connect(self) -> None:
        self.socket = await connect(
            f"ws://127.0.0.1:{self.port}/_stcore/stream",
            subprotocols=[Subprotocol("streamlit")],
            additional_headers={"Cookie": self.cookie},
            max_size=None,
            proxy=None,
            open_timeout=ANSWER_WAIT_S,
        )

    async def open(self, page: str, query: str = "") -> None:
        self.page, self.query, self._values, self._page_hash = page, query, {}, ""
        await self._rerun()

    async def choose(self, label: str, option: str) -> None:
        self._values[label] = WidgetState(id=self.widget_ids[label])
        self._values[label].string_array_value.data.append(as_label(option))
        await self._rerun()

    async def pick(self, menu: str, option: str) -> None:
        picked = WidgetState(id=self.widget_ids[menu])
        picked.string_trigger_value.data = as_label(option)
        await self._rerun(picked)

    async def click(self, label: str) -> None:
        self.view = {}
        await self._rerun(WidgetState(id=self.widget_ids[label], trigger_value=True), fragment=self._fragments[label])
        while self.view.get("running") and self._refresh:
            await asyncio.sleep(self._refresh[0])
            await self._rerun(fragment=self._refresh[1])

    async def _rerun(self, *triggers: WidgetState, fragment: str = "") -> None:
        request = BackMsg()
        state = request.rerun_script
        state.page_name, state.query_string, state.fragment_id = self.page, self.query, fragment
        state.page_script_hash = self._page_hash
        state.cached_message_hashes.extend(self._cached)
        state.widget_states.widgets.extend([*self._values.values(), *triggers])
        await self.socket.send(request.SerializeToString())
        async with asyncio.timeout(ANSWER_WAIT_S):
            while not self._read(ForwardMsg.FromString(await self.socket.recv(decode=False))):
                pass

    def _read(self, message: ForwardMsg) -> bool:
        """Returns whether the page is complete."""
        if message.metadata.cacheable:
            self._cached[message.hash] = message
        message = self._cached.get(message.ref_hash, message)
        match message.WhichOneof("type"):
            case "script_finished":
                return message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
            case "page_info_changed":
                self.query = message.page_info_changed.query_string
            case "navigation":
                self._page_hash = message.navigation.page_script_hash
            case "auto_rerun":
                self._refresh = message.auto_rerun.interval, message.auto_rerun.fragment_id
            case "delta" if kind := message.delta.new_element.WhichOneof("type"):
                self._read_element(kind, getattr(message.delta.new_element, kind), message.delta.fragment_id)
        return False

    def _read_element(self, kind: str, element: Any, fragment: str) -> None:
        if kind in ("button", "button_group", "menu_button"):
            self.widget_ids[element.label], self._fragments[element.label] = element.id, fragment
        elif kind == "bidi_component" and element.component_name == "scores":
            self.charts += 1
        elif kind == "bidi_component":
            self.view = json.loads(element.bytes)["view"]
        elif kind == "exception" or (kind == "html" and 'role="alert"' in element.body):
            raise RuntimeError(f"The page showed an error: {element}")
