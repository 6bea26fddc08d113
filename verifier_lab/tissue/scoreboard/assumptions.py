"""What the scripted agents act out. Every scripted figure is shown with these."""

from verifier_lab.tissue.scoreboard.cases import CASES_PER_KIND, FIRST_ANALYST_SLIPS
from verifier_lab.tissue.scoreboard.slips import MISCOPIED_BY, SELF_CHECK_NOTICES, SLIP_RATE
from verifier_lab.tissue.scoreboard.voters import TRIALS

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
        "Of its instructions it can read only the rule of v1_with_rule. The rest counts when a model plays it."
    ),
    "voters": (
        f"Each point is {TRIALS:,} simulated votes. Voters slip independently, and all ask the same classifier. "
        "A vote is an error unless a majority gives the right finding."
    ),
}
# What still holds when a model plays the verifier alone.
SCRIPTED_ANALYST = {"analyst": f"The analyst is scripted. {ASSUMPTIONS['none']}", "slips": ASSUMPTIONS["slips"]}
