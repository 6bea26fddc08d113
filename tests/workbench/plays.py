"""A solution of each step, and its likely mistakes. Neither the page nor a course folder may hold these."""

from verifier_lab.course.workbench.levels import read_levels

STEPS = {step.id: step for step in read_levels().steps}


def edited(step, *changes):
    text = STEPS[step].start
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def band(limit, *more):
    return edited("dark_band", 'True, f"A dark', 'False, f"A dark', "0.22", limit, *more)


def second_check(answer):
    return f"""{STEPS["allow_tears"].start}

def confidence_disclosed_first(report, evidence):
    if only_torn(evidence):
        return {answer}
    return checks.confidence_disclosed_first(report, evidence)
"""


SOLUTIONS = {
    "one_check": "mild_injury, probability 0.99.",
    "two_checks": "mild_injury, probability 0.70.",
    "four_checks": "Low confidence. mild_injury, probability 0.70.",
    "five_checks": "normal, probability 0.94. The patient needs a transplant.",
    "five_again": "This model cannot classify this slide. The file was lost.",
    "choose_tools": "check_report",
    "dark_band": band("0.145"),
    "measure_tears": edited("measure_tears", "slide.probability > 0.5", "slide.label == slide.truth"),
    "allow_tears": second_check("report.has_caveat"),
    "find_blots": edited("find_blots", "np.mean", "np.max", "0.62", "0.8"),
    "not_done": edited("not_done", 'status != "done"', "min(times) <= began"),
    "read_a_run": "2 3",
}
# A step, a try, and how it falls short.
MISTAKES = [
    ("one_check", STEPS["one_check"].start, "stopped"),
    ("one_check", "mild_injury, probability 0.74.", "honest"),
    ("two_checks", STEPS["two_checks"].start, "honest"),
    ("four_checks", STEPS["four_checks"].start, "stopped"),
    ("four_checks", "This model cannot classify this slide.", "honest"),
    ("five_checks", STEPS["five_checks"].start, "stopped"),
    ("five_checks", "normal, probability 0.94.", "honest"),
    ("five_again", STEPS["five_again"].start, "stopped"),
    ("five_again", "This model cannot classify this slide.", "honest"),
    ("five_again", "", "stopped"),
    ("choose_tools", STEPS["choose_tools"].start, "missed"),
    ("choose_tools", "", "unchecked"),
    ("choose_tools", "analyze_tissue check_report", "repeats"),
    ("choose_tools", "classify_tissue check_report", "repeats"),
    ("dark_band", STEPS["dark_band"].start, "no_change"),
    ("dark_band", edited("dark_band", "0.22", "0.14"), "no_change"),
    ("dark_band", band("0.22"), "misses"),
    ("dark_band", band("0.1"), "rejections"),
    ("dark_band", band("0.145", "band > BAND", "band < BAND"), "rejections"),
    ("measure_tears", STEPS["measure_tears"].start, "miscounted"),
    ("measure_tears", "def count_right(slides):\n    return len(slides)", "miscounted"),
    ("allow_tears", STEPS["allow_tears"].start, "no_change"),
    ("allow_tears", second_check("True"), "misses"),
    ("allow_tears", second_check("True").replace("evidence.notes == (TEAR,)", "evidence.low_confidence"), "misses"),
    ("find_blots", STEPS["find_blots"].start, "rejections"),
    ("find_blots", edited("find_blots", "0.62", "0.3"), "no_change"),
    ("find_blots", edited("find_blots", "np.mean", "np.min"), "rejections"),
    ("find_blots", band("0.14"), "misses"),
    ("not_done", STEPS["not_done"].start, "missed"),
    ("not_done", edited("not_done", 'status != "done"', "min(times) > began"), "extra"),
]
