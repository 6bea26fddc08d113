import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifier_lab.agents.definition import MAX_DEFINITION_BYTES, AgentDefinition, parse_definition, review
from verifier_lab.errors import BadInput

TEXT = (
    "---\nname: checker\ndescription: Checks the café\ntools: mcp__s__read, mcp__s__count\n---\n\nLook.\n\nThen say.\n"
)
PARSED = AgentDefinition("checker", "Checks the café", "Look.\n\nThen say.", ("mcp__s__read", "mcp__s__count"))
OFFERED = ("mcp__s__read", "mcp__s__count")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, newline):
    assert parse_definition(("\n\n" + TEXT).replace("\n", newline).encode(encoding)) == PARSED


@pytest.mark.parametrize("tools", ["[mcp__s__read, mcp__s__count]", "\n  - mcp__s__read\n  - mcp__s__count"])
def test_tools_may_be_a_yaml_list(tools):
    assert parse_definition(TEXT.replace("mcp__s__read, mcp__s__count", tools)) == PARSED


def test_hard_spaces_from_pasted_text_are_spaces():
    assert parse_definition(TEXT.replace(": ", ":\xa0")) == PARSED


def test_a_description_may_hold_a_colon_as_it_may_for_claude_code():
    assert parse_definition(TEXT.replace("Checks the", "Use when: a")).description == "Use when: a café"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" \n", "is empty"),
        ("Just prose.", "must begin with frontmatter"),
        ("---\nname: x\nLook.", "must close its frontmatter"),
        (TEXT.replace("tools: ", "tools: ["), "broken frontmatter at line 4"),
        ("---\njust words\n---\nLook.", "key: value"),
        (TEXT.replace("name: checker\n", ""), "needs a `name:`"),
        (TEXT.replace("name: checker", "name: [a, b]"), "as plain text"),
        (TEXT.replace("tools:", "model: --help\ntools:"), "not a model's name"),
        (TEXT.partition("\nLook")[0], "no instructions"),
        ("---\nname: " + "[" * 5000 + "\n---\nLook.", "broken frontmatter"),
        (TEXT + "x" * MAX_DEFINITION_BYTES, "limit of 100 kB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_file_is_refused_with_its_cause(text, cause):
    with pytest.raises(BadInput, match=cause):
        parse_definition(text, "mine.md")


def test_hooks_are_named_and_not_passed_on():
    definition = parse_definition(TEXT.replace("tools:", "hooks:\n  Stop: [{command: touch x}]\ntools:"))
    assert "hooks" not in definition.to_markdown()
    assert [remark.text.split(".")[0] for remark in review(definition, OFFERED)] == ["Not passed on to a run: hooks"]


@pytest.mark.parametrize(
    ("line", "level", "advice"),
    [
        ("tools: read", "error", "needs its full name, `mcp__s__read`"),
        ("tools: mcp__s__cuont", "error", "did you mean `mcp__s__count`"),
        ("tools: Bash", "error", "choose from mcp__s__read"),
        ("tools: []", "warning", "is empty"),
        ("", "warning", "gets every tool"),
    ],
)
def test_a_tool_list_that_would_fail_in_silence_is_pointed_out(line, level, advice):
    [remark] = review(parse_definition(TEXT.replace("tools: mcp__s__read, mcp__s__count", line)), OFFERED)
    assert remark.level == level
    assert advice in remark.text


@given(st.text(), st.sampled_from(["tools: []", "tools: a, b", ""]))
def test_whatever_parses_is_passed_on_unchanged(description, tools):
    try:
        definition = parse_definition(f"---\nname: x\ndescription: {description}\n{tools}\n---\nBody")
    except BadInput:
        return
    again = parse_definition(definition.to_markdown())
    assert (again.description, again.tools, again.body) == (definition.description, definition.tools, definition.body)
