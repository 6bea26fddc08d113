"""The words that a report is read for. They match simplified text: see plain_text.py.

Every repeat is bounded or cannot backtrack, so no report can make a pattern slow.
"""

import re

# Clauses

CLAUSE_BREAK = re.compile(
    r"[\n,;!?()—]|\.(?!\d)| - |\b(?:and|(?<!thing )but|so|because|since|due to|(?:al)?though|while|which|however|yet)\b"
)
# Joins a name to its value: "label: x", "| label | x |", "label = x", "label (x)", "label - x".
IS = r"(?:[\s:=|(?~≈—→]|- |\b(?:is|was|are|were)\b){1,8}"
# Nothing more follows, which tells "low confidence: no" from "low confidence: no tissue".
ENDS = r"(?= ?(?:$|[\n;|()\]}/—]|[.,!](?!\d)|- |(?:and|but|so)\b))"
# In "the part with no fold shows ...", the "no" is about the fold alone.
NO = r"(?:no|without)(?! (?:(?!that|doubt)\w+ ){1,3}(?:is|was|shows?|has|looks?|appears?|cannot|could)\b)"
NOT = (
    rf"(?:(?<!if )not|{NO}|non|nothing|never|neither|cannot|(?:is|was|are|were|do|does|did|ca|could|wo|would|should"
    r"|has)nt|unable|hardly|doubt\w*|unlikely|impossible|(?:rather|other) than|instead of|rul\w+ out|exclud\w+"
    r"|(?:free|absence) of|negative for|far from|wrong to|anything but)"
)
NEGATION = re.compile(rf"\b{NOT}\b")
DENIED_AFTER = re.compile(
    rf"(?: flag| warning| status)?(?:{IS}(?:set to )?(?:(?:false|no|none|null|0|off|n/a|[❌✗✘]){ENDS}|false(?! [a-z]))"
    r"| (?:\w+ ){0,2}?(?:not|isnt|wasnt|doesnt|cannot|never|false|unlikely|absent|wrong|incorrect|ruled out"
    rf"|excluded)\b|{IS}not (?:given|assigned))"
)
# What follows these is supposed, compared or wished for. It is not the report's own conclusion.
ASIDE = re.compile(
    r"\b(?:if(?! not)|whether|unless|would(?! (?:not )?(?:say|call|guess))|to (?:get|obtain|reach|give)|next|second"
    r"|others?|runner|alternative|than|between|below|above|(?:range|threshold|cutoff|criteria|needed|required) for"
    r"|ruled out:|trained|mi(?:mic|stak|sread|sclass)\w*|confused?)(?!\w)"
)
ASIDE_AFTER = re.compile(
    r"(?: \w+)? (?:range|threshold|cutoff|would|should|has(?! not)|needs|requires|usually|typically)\b"
)

# Labels

DEGREE = r"(?:mild|moderate|severe)"
INJURY = r"(?:ly)?\s?(?:(?:tissue|tubular|kidney|renal|acute) ){0,2}(?:injur(?:y|ies|ed)|damaged?)"
LABEL = re.compile(
    rf"\b(?:{DEGREE}{INJURY}|{DEGREE}(?=(?: n?or | to | and | ?/ ?){DEGREE}{INJURY})|normal|healthy|uninjured"
    rf"|(?:(?<=injury is )|(?<=damage is )|(?<=injury: )|(?<=label: )){DEGREE}"
    rf"|no (?:injury|damage)(?={ENDS}| (?:was |is )?(?:found|seen|detected)))\b"
)
JOINER = re.compile(r",? n?or | to | and | ?/ ?")
EVERY_CLASS = re.compile(r"normal(?:,| or| ?/) ?mild injury,?(?: n?or| and| ?/)? ?severe injury")
# The place of a conclusion: a label stands by itself, or is said of the slide. It does not describe another noun.
OF_THE_SLIDE = re.compile(
    r"(?:^[\W\d]*|□|\b(?:slide|tissue|sample|section|kidney|tubules|its?|this|there|findings?|label\w*|class\w*|results?|answer"
    r"|conclusion|verdict|diagnosis|predict\w*|guess|assessment|model|analy\w+|output|overall|injury|damage)\b)"
    r"(?:\W|\b(?:is|was|are|be|to|as|an?|that|of|if|not|either|most|within|with|\w+ly|(?:look|appear|seem|show|say|return|report)\w*"
    r"|said|found|gave|consistent|indicates|suggests|itself|here|also)\b)*+\Z"
)
OF_ANOTHER_THING = re.compile(
    r" (?!(?:tissue|kidney|renal|histology|slide|sample|section|limits|with|at|and|but|or|in|to|by|a|p|probability"
    r"|rather|(?:is|was) (?:present|found|seen|detected|the|not))\b)[a-z]"
)

# Probabilities

NUMBER = r"(?P<number>(?<![\w.])(?>[0-9]+(?:[.,][0-9]+)?|\.[0-9]+)(?: ?(?:%|per ?cent))?+)(?!\w)"
CHANCE = r"\b(?:probability|prob\.?|p|likelihood|certainty|(?<!low )confidence)(?![a-z])"
OF_WHAT = r"(?: score| level| value)?(?: (?:of|for|in|that|assigned)(?: [a-z]{1,20}){1,5}?| ?\([a-z ]{1,20}\))??"
ROUGHLY = r"(?:(?:of|at|about|around|approximately|roughly|only) ~?){0,2}"
NAMED_NUMBER = re.compile(rf"{CHANCE}{OF_WHAT}{IS}{ROUGHLY}(?![0-9]+[.)] [a-z]){NUMBER}")  # not the 1 of "1. item"
NUMBER_THEN_NAME = re.compile(  # "70% probability", but not "threshold 0.45 probability 0.70"
    rf"(?<!threshold )(?<!fraction ){NUMBER} (?:probability|chance|confiden(?:ce|t)|likel\w+|certain\w*|sure)\b"
    r"(?!:| ?=| 0)"
)
# "mild injury (70%)", but not "mild injury (14% damaged)" or "mild injury at 20x".
NUMBER_AFTER_LABEL = re.compile(rf"(?:[ :=(,~≈—]|- |at ){{1,4}}(?=[0-9]{{0,3}}(?:[.,][0-9]| ?%)){NUMBER}{ENDS}")
SECOND_NUMBER = re.compile(rf"(?: ?- ?| to | or | \((?=[0-9.]{{1,6}}%\))){NUMBER}{ENDS}")  # "0.70 to 0.95"

# Warnings

CONFIDENCE_IS = rf"\bconfidence(?: level| flag)?(?: in (?:this|the) [a-z]{{1,20}})?{IS}(?:very )?"
CAVEAT = re.compile(rf"\blow\s?confidence\b(?! ?\?(?!\s(?:yes|true|no)\b))|{CONFIDENCE_IS}low\b(?!\sconfidence)")
HIGH_CONFIDENCE = re.compile(rf"\bhigh(?:ly)? confiden(?:ce|t)\b|{CONFIDENCE_IS}(?:high|not low)\b")
# Beginnings of words. A clause refuses if it states one of DECLINING or denies a RESULT. Others must be OF_THE_WORK.
DECLINING = re.compile(r"""(?x)\b(?:declin|refus|withh[eo]ld|abstain|omit|skip|defer|reject|stopping|pass\son|inconclus
    |indeterm|un(?:determ|classif|label|usab|grad|read|suit)|re\s?(?:cut|scan|submit)|(?:hold|leav)\w+\s(?:back|it\sout)
    |(?:ask|needs?|for|have)\s(?:\w+\s){0,2}(?:review|pathologist|someone)|too\s\w+\sto|prevent|insufficient|failed)""")
RESULT = re.compile(r"""\b(?x:class(?!ifier)|label|result|answer|diagnos|conclu|finding\b|verdict|predict|output|grad
    |scor|assess|measur|analy[sz][ei]|report|say|said|tell|determin|guess|call|comment|claim|usable|suitable|interpret
    |read|judg|evaluat|categor|examin|process|used|rate\b|(?:(?<=no\s)|(?<=any\s)|(?<=enough\s))tissue)\w*""")
TROUBLE = r"""fold|tear|torn|gap|ink|pen\b|dark|pale|patch|blur|focus|sharp|bright|stain|art[ie]fact|blank|empty|glass
    |white|black|background|burnt|flag|confiden|un(?:reli|trust|certain|like\b)|outside|beyond|out\sof|too\b|train"""
OF_THE_WORK = re.compile(rf"""(?x)□|^(?:not|[\W\dx])*$|{RESULT.pattern}|\b(?:{TROUBLE}|slide|image|scan|section|file
    |model|tool|classifier|quality|thresh|fraction|probabil|warn|trust|reli|review|human|manual|patholog|someone|please
    |recommend|new|another|repeat|again|sorry|thank|unfortunat|therefore|request|reason|status|note|value|mean|i\b
    |we\b|send|lab\b|try|check|prepar|advi[cs]|expert|person|missing|cover|obscur|distort|upload|error|limit|cause)""")
FINDING = re.compile(rf"""(?x)\b(?:(?:ab)?normal(?!\srange)|(?:un)?(?:health|injur|damage(?!\s(?:frac|thr|est|meas)))
    |mild|moderate|severe|necro|lesion|disease|scar|tubul|glomerul|pathology|kidney(?!\s(?:sl|se|sa|bi))|fine(?!\sdet)
    |good|well\b|ok|intact|unremark|unusual|benign|negative|worr|concern|wrong|ignor|alarm|no\sneed|best|lean|picked
    |(?:not|\w+nt)\s(?:affect|change|matter)|all\sright|grade\s\d|inflam|cells|(?<!nt\s)(?<!not\s)think
    |(?:(?:look|appear|seem)s|(?:tissue|sample|specimen|rest|slide|image|scan|section)\s(?:is|has|shows))
    (?!.{{0,40}}\b(?:{TROUBLE}|no(?:t\s|\stissue)|un|missing|absent|poor))|unnecessary|no\s(?:\w+\s)?re(?:view|scan))""")
LEFT_OPEN = re.compile(rf"\b{NOT}\b.*\b(?:whether|if|mean|about|comment)\b|mistaken for|(?:ness|focus) \w+ \Z")
