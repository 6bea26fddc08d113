"""What `./run.sh test --quick` runs: every test that starts nothing slow, and one test of each slow kind."""

SLOW_FIXTURES = {"chromium", "firefox", "prepared", "app", "claude_binary", "confining", "cli"}
# These start processes or draw slides themselves.
SLOW_FILES = (
    *(
        "tests/cli/",
        "tests/released/",
        "tests/homework/",
        "tests/ui/",
        "tests/test_fetching.py",
        "tests/test_causes.py",
    ),
    *("tests/agents/test_gate_proof.py", "tests/agents/test_terminal_walk.py", "tests/backfill/test_grid.py"),
    *("tests/labs/test_own_lab.py", "tests/labs/test_shipped_labs.py", "tests/scoring/test_model_score.py"),
    *("tests/tissue/test_build_data.py", "tests/tissue/test_extra_checks.py", "tests/tissue/test_server.py"),
    *("tests/scoring/test_scoreboard.py", "tests/models/test_faults.py"),
)
ONE_OF_EACH = {
    "a page in a browser": "test_without_claude_code_the_page_says_why_and_one_click_shows_three_lanes",
    "the real Claude Code": "test_the_tool_list_is_a_boundary_live_and_scripted",
    "a confined lab": "test_a_models_solution_reaches_nothing_through_the_server_or_the_judge",
    "twins": "test_nothing_but_the_defect_tells_twins_apart",
    "a command, with a score": "test_the_second_verifier_named_is_held_against_the_first",
    "a student's check": "test_a_crashed_check_counts_neither_way_on_the_card_too",
    "grading": "test_an_audit_from_an_earlier_release_is_graded",
    "the workbench's levels": "test_each_step_has_a_solution",
    "a gate": "test_check_does_not_pass_a_syntax_error_when_the_command_has_a_full_path",
    "drawing a slide": "test_a_stored_measurement_is_what_the_pixels_give",
}


def is_quick(item):
    is_slow = SLOW_FIXTURES & set(item.fixturenames) or item.nodeid.startswith(SLOW_FILES)
    return not is_slow or item.originalname in ONE_OF_EACH.values()
