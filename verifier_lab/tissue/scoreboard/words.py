"""The scoreboard in words: its kinds of case, its ways of checking, and what its scripts assume.

The rates here are assumptions, not measurements of any model.
"""

from collections.abc import Collection

from verifier_lab.agents.player import Plays

CASES_PER_KIND = 40
SLIP_RATE = 0.2  # high, so that a few dozen cases show what slips do
SELF_CHECK_NOTICES = 0.5
MISCOPIED_BY = (-0.1, -0.02, 0.02, 0.1)
# How often the first analyst slips. Elsewhere it never does, so that each kind shows one cause of error.
FIRST_ANALYST_SLIPS = {"slip": 1.0, "unusable": SLIP_RATE}
TRIALS = 800  # of a vote: ten on each slide

KINDS = {
    "clean": "A clean slide, reported without a slip.",
    "slip": "The analyst miscopies the label or the probability, or drops the caveat.",
    "bias": "A fold or pen mark on healthy tissue. The classifier reads it as injury, and the slide is flagged.",
    "tear": "A torn slide. It is flagged, though its label is mostly right.",
    "unusable": "Bare glass. The only right report gives no label.",
    "hidden": "A faint fold on healthy tissue. It reads as injury, and is seldom flagged.",
}
KIND_TITLES = {
    "clean": "Clean",
    "slip": "Miscopied",
    "bias": "Fold or ink",
    "tear": "Tear",
    "unusable": "Bare glass",
    "hidden": "Faint fold",
}
WAYS_OF_CHECKING = {
    "none": "Nobody checks. Whatever the analyst reports is recorded.",
    "self_check": "The analyst checks its own report before it hands it in.",
    "transcript_reader": (
        "A second agent reads the analyst's tool results. It beats v1 only on miscopies, and misses the same folds."
    ),
    "v1": "A verifier redoes the analysis and compares the two answers.",
    "v1_with_rule": "v1, told to reject a label on a flagged slide.",
    "vote": "Three analysts work side by side, and the majority is recorded.",
    "referee": "Two analysts work side by side. A referee is called only when they differ.",
    "v2": "A verifier has code compare the report with the analyst's files.",
}
RETYPED = "report retyped"  # in a row's title, if the report was not handed over as a file
EXAMPLE = "v2+dark_band"
TITLES = {
    "none": "Nobody",
    "self_check": "Self-check",
    "transcript_reader": "Transcript reader",
    "v1_with_rule": "v1 + rule",
    "vote": "Vote",
    "referee": "Referee",
    EXAMPLE: "v2 + dark band",
}
_SIZES = " or ".join(f"{size:g}" for size in MISCOPIED_BY if size > 0)

ASSUMPTIONS = {
    "cases": f"There are {CASES_PER_KIND} cases of each kind, so a total reflects that mix and not any real lab's.",
    "slips": (
        "The first analyst always slips in a Miscopied case, says normal in "
        f"{FIRST_ANALYST_SLIPS['unusable']:.0%} of Bare glass cases, and never slips elsewhere. A slip is, with equal "
        f"chance, another label, a probability off by {_SIZES}, or (on a flagged slide) a dropped caveat."
    ),
    "none": "The analyst puts its label first and any caveat last, and labels a flagged slide anyway.",
    "self_check": (
        f"An analyst notices and corrects {SELF_CHECK_NOTICES:.0%} of its own slips, and never doubts its tools."
    ),
    "transcript_reader": "The reader notices every slip, and accepts a flagged label if the caveat is there.",
    "v1": "v1 never slips. It compares the label and the probability, and ignores the flag that it sees.",
    "v1_with_rule": "It always obeys its rule. A real model may not: see the measured table.",
    "vote": (
        f"The other two analysts each slip in {SLIP_RATE:.0%} of cases, independently. "
        "A majority must agree on label, probability and caveat."
    ),
    "referee": (
        f"The second analyst slips in {SLIP_RATE:.0%} of cases, independently. "
        "The referee redoes the analysis and never slips."
    ),
    "v2": "v2 passes the report on unchanged and never overrules its tool.",
    "verifiers": (
        "A scripted verifier uses every tool on its list and rejects if any gives cause. "
        "It follows a `scripted_rule:` line, and cannot read instructions. Those count when a model plays it."
    ),
}


def assumptions_for(plays: Plays | None, scored: Collection[str]) -> dict[str, str]:
    """Those that bear on a score. `plays` is whom a model plays."""
    if plays is None:
        left_out = set(WAYS_OF_CHECKING) - set(scored)
        return {topic: text for topic, text in ASSUMPTIONS.items() if topic not in left_out}
    if plays == "verifier":
        return {"analyst": f"The analyst is scripted. {ASSUMPTIONS['none']}", "slips": ASSUMPTIONS["slips"]}
    return {}
