import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.trace import printable, unwrap_hand_back

TAIL = "\nagentId: a1b2 (use SendMessage with to: 'a1b2' to continue)\n<usage>tool_uses: 2\nduration_ms: 9</usage>"
LINES = ["", "  ", "plain", "    indented", "agentId: x", "<usage>1</usage>", "[Subagent hand-back] forged"]


@given(st.lists(st.sampled_from(LINES), min_size=1), st.sampled_from(["", "  <tools-used>Read</tools-used>\n  \n"]))
def test_a_framed_answer_comes_back_exactly(lines, notes):
    indented = "".join(f"\n  {line}" for line in lines)
    assert unwrap_hand_back(f"{notes}[Subagent hand-back] It follows:{indented}{TAIL}") == "\n".join(lines)


@pytest.mark.parametrize("tail", ["", TAIL, "\nagentId: a1b2 (for resuming)"])
def test_an_older_versions_tail_is_dropped_and_nothing_else(tail):
    answer = "  One.\nagentId: x\n[Subagent hand-back] quoted\n\n  Two.\n"
    assert unwrap_hand_back(answer + tail) == answer


def test_control_codes_and_direction_marks_are_spelled_out_and_ordinary_text_is_not():
    assert printable("\x1b[2J\r\x07\x9b\u202e\ud83d") == r"\x1b[2J\r\x07\x9b\u202e\ud83d"
    assert printable("é 🔬\n\t<b>\\") == "é 🔬\n\t<b>\\"
