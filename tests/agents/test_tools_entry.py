"""A tick changes the `tools:` entry, however it is written, and nothing else."""

import pytest

from verifier_lab.agents.tools_entry import with_tools
from verifier_lab.errors import BadInput

AROUND = "\n---\n# first\nname: 'mine'  # é😀\ndescription: {}\n\n{}---\n\n\ntools: in the body  \n"


@pytest.mark.parametrize("description", ["Checks.", "Use when: asked", ">\n  tools: no\n  # no comment"])
@pytest.mark.parametrize(
    ("before", "tools", "after"),
    [
        ("tools: a  # why\n# last\n", "a b", "tools: a, b  # why\n# last\n"),
        ("tools:\xa0a, b\n", "b", "tools:\xa0b\n"),
        ("tools: a # why\n", "", "tools: [] # why\n"),
        ('"tools" : "a, b"\n', "a", '"tools" : a\n'),
        ("tools: *\n", "a", "tools: a\n"),
        ("tools:\nmodel: opus\n", "a", "tools: a\nmodel: opus\n"),
        ("tools:  # none yet\n", "a", "tools: a  # none yet\n"),
        ("tools: [a] # why\n", "a b", "tools: [a, b] # why\n"),
        ("tools:\n  a,\n  b\nmodel: opus\n", "a", "tools:\n  a\nmodel: opus\n"),
        ("tools: [\n  a, # one\n  b  # two\n]\n", "a", "# one\n# two\ntools: [a]\n"),
        ("tools: > # folded\n  a\n  b\n\nmodel: opus\n", "b", "# folded\ntools: b\n\nmodel: opus\n"),
        ("tools:\n  - a # one\n  # - c\n", "a b", "tools:\n  - a # one\n  - b\n  # - c\n"),
        ("tools:\n- a # one\n# between\n- 'b'\n- c\n", "b", "tools:\n# one\n# between\n- 'b'\n"),
        ("tools: # mine\n  - a # one\n", "", "tools: [] # mine\n  # one\n"),
        ("tools:\n  - '*'\n", "a b", "tools:\n  - a\n  - b\n"),
        ("tools: a\ntools: b\n", "b c", "tools: a\ntools: b, c\n"),
        ("# tools: a\ncolor: blue\n", "b", "# tools: a\ncolor: blue\ntools: b\n"),
    ],
)
def test_only_the_entry_changes(description, before, tools, after):
    assert with_tools(AROUND.format(description, before), tools.split()) == AROUND.format(description, after)


@pytest.mark.parametrize("entry", ["disallowedTools: &same a\ntools: *same\n", "tools: &same a\nmodel: *same\n"])
def test_a_change_that_would_reach_another_entry_is_refused(entry):
    with pytest.raises(BadInput, match="Edit it in the box"):
        with_tools(AROUND.format("Checks.", entry), ["b"])
