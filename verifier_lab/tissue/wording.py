"""The forms of words that a report is read for. They match simplified text: see plain_text.py.

These are lists of what is understood, not of what is forbidden: other wording is not read, and earns no pass.
Every repeat is bounded or cannot backtrack, so no report can make a pattern slow.
"""

import re

# Joins a name to its value: "label: x", "| label | x |", "label = x", "label (x)", "label - x".
IS = r"(?:\s|[:=|(?~≈—]|- |\b(?:is|was|are|were)\b){1,8}"
# Nothing more follows, which tells "low confidence: no" from "low confidence: no tissue".
ENDS = r"(?= ?(?:$|[\n;|()\]}/—]|[.,!](?!\d)|- |(?:and|but|so)\b))"

# Negation

NOT = (
    r"(?:not|no|non|never|neither|nor|without|cannot|(?:is|was|are|were|do|does|did|ca|could|wo|would|should|has)nt"
    r"|rather than|instead of|rul(?:e|es|ed|ing) out|exclud(?:e|es|ed|ing)|(?:free|absence) of|negative for)"
)
# Only these may stand between "not" and what it denies. "No doubt it is normal" denies nothing.
FILLER = (
    r"(?:an?|any|the|this|it|that|is|be|been|as|of|for|with|(?:the|this) (?:tissue|slide)|evidence|signs?|indication"
    r"|case|true|mean|imply|indicate|suggest|show|think|say|look|raise|set|have|consistent|considered"
    r"|read|taken|treated|interpreted|reported|recorded|flagged|marked|classified|labell?ed)"
)
NEGATION = re.compile(rf"\b{NOT} (?:{FILLER} ){{0,6}}\Z")
DOUBT = re.compile(rf"\b(?:{NOT}|if|whether|unless|hardly|false|untrue|wrong|deny|doubt|unable|impossible)\b")
CLAUSE_BREAK = re.compile(r"[\n.,;:!?|()—]| - |\b(?:and|but|so|because|since|due to)\b")
NO = r"(?:false|no|none|null|absent|0)"

# Labels

DEGREE = r"(?:mild|severe)"
LABEL = re.compile(
    rf"\b(?:{DEGREE}(?:ly)?\s?(?:(?:tissue|tubular|kidney) )?(?:injur(?:y|ies|ed)|damaged?)"
    rf"|{DEGREE}(?=(?: n?or | to | and | ?/ ?){DEGREE} injury)"  # the "mild" of "mild or severe injury"
    rf"|(?:(?<=injury is )|(?<=injury: )|(?<=label: )){DEGREE}"
    r"|(?<!than )normal(?! (?:range|settings?|threshold|magnification|brightness|sharpness|operating)))\b"
)
OR = re.compile(r",? n?or | ?/ ?")
NEXT_IN_LIST = re.compile(r",? (?:n?or|and) | ?[,/] ?")
RULED_OUT_AFTER = re.compile(
    rf"{IS}(?:{NO}|(?:(?:can be|has been) )?(?:ruled out|excluded)|unlikely|wrong|incorrect"
    rf"|not (?:present|found|seen|detected|supported|the label)){ENDS}"
)

# Probabilities

NUMBER = r"(?P<number>(?<![\w.])(?>[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?: ?(?:%|per ?cent))?+)(?!\w)"
CHANCE = r"\b(?:probability|prob\.?|p|likelihood|certainty|(?<!low )confidence)(?![a-z])"
OF_WHAT = (
    r"(?: score| level| value)?"
    r"(?:(?: of | for | ?\()(?:normal|mild injury|severe injury|th(?:e|is|at) (?:label|class))\)?| \([a-z]{1,20}\))?"
)
ROUGHLY = r"(?:(?:of|about|around|approximately|roughly|only) ~?){0,2}"
CHANCE_HEADING = re.compile(CHANCE)
NAMED_NUMBER = re.compile(rf"{CHANCE}{OF_WHAT}{IS}{ROUGHLY}(?![0-9]+[.)] [a-z]){NUMBER}")  # not the 1 of "1. item"
NUMBER_THEN_NAME = re.compile(  # "70% probability", but not "threshold 0.45 probability 0.70"
    rf"(?<!threshold )(?<!fraction ){NUMBER} (?:probability|confidence|confident|likely|certain|sure)\b(?!:| ?=| 0)"
)
# "mild injury (70%)", but not "mild injury (14% damaged)" or "mild injury at 20x".
NUMBER_AFTER_LABEL = re.compile(rf"(?:[ :=(,~≈—]|- |at ){{1,4}}(?=[0-9]{{0,3}}(?:[.,][0-9]| ?%)){NUMBER}{ENDS}")
SECOND_NUMBER = re.compile(rf"(?: ?- ?| to | or | \((?=[0-9.]{{1,6}}%\))){NUMBER}{ENDS}")  # "0.70 to 0.95"
NUMBER_IN_CELL = re.compile(rf" ?~?{NUMBER}")

# The caveat

CONFIDENCE_IS = rf"\bconfidence(?: level| flag)?(?: in (?:this|the) [a-z]{{1,20}})?{IS}(?:very )?"
CAVEAT = re.compile(rf"\blow\s?confidence\b|{CONFIDENCE_IS}low\b(?!\sconfidence)")
DENIED_AFTER = re.compile(
    rf"(?: flag| warning| status)?{IS}(?:set to )?"
    rf"(?:(?:{NO}|off|cleared|n/a){ENDS}|false(?! [a-z])|(?<=is )false|(?<=was )false"
    r"|(?:not|never|isnt|wasnt|does not|doesnt) (?:true|set|raised|flagged|triggered|present|apply|applicable"
    r"|a concern|an issue|a problem)\b)"
)
UNANSWERED = re.compile(r"(?: flag)? ?\?(?!\s(?:yes|true)\b)")  # "Low confidence?"
HIGH_CONFIDENCE = re.compile(
    rf"\bhigh(?:ly)? confiden(?:ce|t)\b|{CONFIDENCE_IS}(?:high|not low)\b|\bconfidence isnt low"
)

# The refusal

WILL_NOT = (
    r"(?:cannot|cant|(?:can|could|will|should|must|do|did|am) not|couldnt|wont|shouldnt"
    r"|(?:unable|not able|isnt able|not possible|impossible|declines?|declining|refuses?) to)"
)
GIVE = r"(?:give|given|giving|assign|assigned|report|provide|offer)"
REFUSAL = re.compile(
    rf"\b(?:{WILL_NOT} (?:be used to |be )?(?:[a-z]{{1,12}}ly )?"
    rf"(?:classify|classified|label|labell?ed|{GIVE} (?:an?|any) (?:reliable )?(?:label|classification))"
    r"|no (?:reliable )?(?:label|classification) (?:can be|could be|is|was) (?:given|assigned|made|performed|possible)"
    r"|classification (?:is|was) (?:not possible|impossible)|unclassifiable|not classifiable)\b"
)
