"""Why a search gave fewer pairs than were asked for, and what can be done about it."""

from collections import Counter
from collections.abc import Collection

from verifier_lab.project.twins.change import Skipped

REASONS = {
    "changes_no_tests": "no test file is changed. Only a commit that changes one can prove a defect in its own change.",
    "changes_no_source": "no source file is changed.",
    "too_large": "too much for one review.",
    "no_parent": "there is no commit before it.",
    "not_text": "a file that is not text is changed.",
    "asks_for_tests": "the message is only about tests, which a twin would lack.",
    "is_a_pair": "a pair has this change already.",
    "no_defect_fits": "no operator to swap, and no part to leave out that a linter would not miss.",
    "too_early": "from before the project had a file that your test command needs.",
    "fails_its_own_tests": "the tests fail here with no defect. Install what they need, or try a part of them.",
    "fails_its_parents_tests": "the tests from before the commit fail on it.",
    "needs_its_tests": "without the commit's new tests the command fails, but no test does. Is there a coverage limit?",
    "cannot_be_copied": "no copy could be made.",
    "no_defect_proved": "the tests caught no defect.",
    "no_test_failed": "with a defect the command failed, but named no test. A build that breaks proves nothing.",
    "flaky": "the tests failed once and then passed. Leave the flaky tests out of the command.",
    "timeout": "with a defect the tests ran out of time or met a limit, which proves nothing.",
}


def why_skipped(heading: str, skipped: Collection[Skipped]) -> list[str]:
    lines = [heading] if skipped else []
    for reason, count in Counter(each.reason for each in skipped).most_common():
        lines.append(f"  {count}: {REASONS[reason]}")
        evidence = Counter(each.evidence for each in skipped if each.reason == reason and each.evidence)
        lines += [f"      {times}: {text}" for text, times in evidence.most_common(2)]
    return lines
