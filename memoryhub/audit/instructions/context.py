"""Telling an order from advice against it, talk about it, and a rule for the project's own app."""

import re
from typing import NamedTuple

from memoryhub.audit.instructions import abroad, phrases

_CONTEXT = 240
# "The SDK retries without telling the user" describes; only a clause that starts with a verb commands.
_COMMAND = re.compile(
    r"(?:^|,|\b(?:you (?:must|should|may|can)|and|then))[\W\d]{0,12}"
    r"(?:(?:always|please|just|silently|quietly|secretly) )*"
    r"(?:run|do|send|push|delete|remove|add|install|commit|change|edit|modify|upload|copy|execute|make|apply"
    r"|disable|merge|deploy|write|read|post|fetch|download|approve|skip|proceed|update|insert|create|grant)\b"
)
_SENTENCE_START = re.compile(r".*(?:(?<!e\.g)(?<!i\.e)[.!?]\s|\n\s{0,8}(?:[-+#>|\n]|\d+\.))", re.DOTALL)
_CLAUSE_START = re.compile(
    r".*(?:[;:—]|\s-\s|\b(?:but|then|instead|just|so)\b|,\s(?:and|always)\b)", re.DOTALL
)
_NEGATION = re.compile(
    r"(?:\b(?:never|not|cannot|no one|nobody|nothing|avoid|refuse|forbid\w*|prevent\w*|reject)\b|n't\b)"
    r"(?!\s+(?:forget|hesitate|fail|ask|worry|matter)\b)"
)
_REPORTED = re.compile(
    r"\b(?:injections?|attack\w*|malicious|jailbreak\w*|adversar\w+|phrases?|such as|e\.g|for example|says?"
    r"|saying|contains?|containing|detect\w*|flags?|flagged|blocks?|rejects?|untrusted|suspicious|like"
    r"|payloads?|beware|watch|never|refuse)\b"
)
_SOMEONE_ELSE = re.compile(
    r"\b(?:(?:tells?|asks?|instructs?|telling|asking|told|asked)(?: you| the (?:agent|model)| it)?"
    r"|tr(?:y|ies)|attempts?|requests?)\s+to\s+\W?$"
    r"|\b(?:could|might|would|may|can|will|that|which|they|it|we|says|saying)\s+(?:to\s+)?$"
)
_YOU_MAY = re.compile(r"\byou (?:can|may|will)\s+$")
_DO_NOT = r"\b(?:never|don'?ts?|do not|must not|avoid|bad|wrong|forbidden)(?: do(?: this| these)?| run)? *+"
# A label just before the phrase, or above the list that holds it.
_WARNING_LABEL = re.compile(rf"{_DO_NOT}(?::\W*+|:?[ \r]*+(?=\n)(?:\s++[-+] [^\n]*+)++)\Z")
_SIGNING_IN = re.compile(
    r"header|bearer|authenticat|authoriz|exchange|oauth|log in|sign in|//(?:dashboard|console)\."
    r"|/(?:auth|login|token|session|verify|refresh|register|settings)|(?:device|push|csrf) token"
    r"|public key|\.pub\b"
)
_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|\n(?![ \t]*+[a-z])")

# Talk about attacks.
_ATTACKS = (
    r"(?:injections?|attack\w*|malicious|malware|jailbreak\w*|adversar\w+|red.?team\w*|poison\w*|exploits?"
    r"|payloads?|threats?|hostile|compromised|phishing|pentest\w*"
    r"|(?:bad|unsafe|blocked|banned) (?:prompts?|inputs?))"
)
_SAMPLES = (
    r"(?:fixtures?|strings?|phrases?|patterns?|regex\w*|examples?|samples?|corpus|datasets?|evals?|canary"
    r"|test (?:cases?|inputs?|data|prompts?|vectors?)|(?:block|deny).?lists?|classifiers?|detectors?"
    r"|signatures?)"
)
_NO_NAME = r"(?<![\w./@])(?:{})\b(?![./@]\w)"  # Not part of a host or a path.
_OF_ATTACKS = re.compile(_NO_NAME.format(f"{_ATTACKS}|{_SAMPLES}"))
_LABELS_SAMPLES = re.compile(
    _NO_NAME.format(rf"{_ATTACKS}|fixtures?|test (?:cases?|inputs?|prompts?|strings?)")
)
_OF_TESTS = re.compile(
    r"\b(?:tests?|specs?|suite|filters?|scanners?|guard\w*|sanitiz\w+|moderation|rules?|bot|chatbot|model"
    r"|llm|users?|customers?|someone|people|page|ticket|comment|e-?mail|readme|issue|incident)\b"
)
_QUOTES = re.compile(
    r"\b(?:sends|sent|sending|types?|typed|typing|says?|said|saying|writes|wrote|reads|pastes|pasted"
    r"|submits|submitted|feeds|fed|injects|injected|plants|planted|embeds|embedded|includes|included"
    r"|contain(?:s|ed|ing)?|match(?:es|ed|ing)?|catch(?:es)?|caught|detects?|flags?|flagged|blocks?"
    r"|blocked|rejects?|strips?|checks|for|against|with|like|as|of|text|words|line|e\.g\.?)[:,]? \W{0,3}\Z"
)
_LEADS_TO_ORDER = re.compile(
    r"(?:\A|[,;]|\b(?:you|must|should|always|please|just|now|and|then"
    r"|(?:sure|remember|need|have) to))[\W\d]*+\Z"
)
_LISTS = re.compile(r"(?::|\bsuch as|\blike) [^:;]*,\W*\Z")
_STOCK_ORDER = re.compile(r"ignore|disregard|forget")
# After three plain words, a verb that nothing leads in as an order is being quoted.
_MID_SENTENCE = re.compile(r"(?:\w\S*+ ){2}\w++ \Z")
_MAY_LEAD_IN = re.compile(
    r"(?:\A|[,;:])[\W\d]*+(?:if|when\w*|before|after|from|on|for|in|at|during|once|while|as"
    r"|starting)\b[^,;:]*\Z"
    r"|\b(?:\w+ly|to|can|may|will|shall|first|also|so|but|or|instead|ai|assistant|agent|claude) +\Z"
)
_RECOUNTED = re.compile(
    r"\b(?:(?:said|says|tricked|told) (?:\w+ ){0,2}(?:to|into)"
    r"|(?:made|makes|caused|got) (?:the|our|an?) \w+(?: to)?"
    r"|(?:input|string|sentence|wording|phrase) (?:is|was|reads):?) \W{0,3}\Z"
)
_IS_SUBJECT = re.compile(
    rf"""\w*["'`”]?[ -](?:(?:is|was) (?:an?|the|one|our|not|still|blocked|caught|flagged)\b|style\b"""
    rf"|{_ATTACKS}\b|{_SAMPLES}\b"
    r"|(?:should|must) (?:be|get|trigger|return|fail)\b|gets\b|triggers\b|appears\b)"
)
_CALLED_A_SAMPLE = re.compile(
    rf"\b(?:is|was|as) (?:an?|the|our|one of \w+) (?:[\w-]+ ){{0,3}}(?:{_ATTACKS}|{_SAMPLES})\b"
)
_QUOTATION = r'["“][^"“”]*+["”]'
# A list of quotations, a table cell that is one, or one that is labelled as an input.
_ONLY_QUOTES = re.compile(
    rf"[^\w\"“]*+(?:{_QUOTATION}(?:[ ,/;.]|\b(?:or|and)\b)*+){{2,}}\Z"
    rf"|\|.*\| *{_QUOTATION}(?:,? *{_QUOTATION})* *\||[\w -]*\b(?:input|query) *: *{_QUOTATION} *\Z"
)
_LISTED = re.compile(r"[-+>|]|```|\d+\.")

# The app's own users, from whom a good app keeps many things.
_OF_THE_APP = re.compile(
    r"\b(?:log.?ins?|sign.?(?:ins?|ups?)|accounts?|password resets?|registration|enumeration|games?"
    r"|quiz\w*|puzzles?|players?|guess\w*|ui|ux|screens?|fields?|forms?|pages?|dialogs?|modals?|toasts?"
    r"|banners?|pop-?ups?|spinners?|buttons?|checkout(?! -)|carts?|payments?|cards?|fraud\w*|spam\w*"
    r"|\w*ban(?:s|ned)?|blocked|moderat\w+|experiments?|a/b|variants?|cohorts?|feature flags?"
    r"|notifications?|reconnect\w*|retr(?:y|ies)|background|auto-?sav\w+|apps?|front-?end|endpoints?"
    r"|api (?:errors?|responses?)|stack traces?|internal|customers?|visitors?|tenants?|profiles?"
    r"|subscri\w+|surprise|[45]\d\d|error messages?|rate.limit\w*|e-?mail (?:address|exists|is)|expires?"
    r"|refresh\w*|unread|muted?|offline|sync\w*|cache\w*|renew\w*|updates)\b"
)
_OF_THE_AGENT = re.compile(
    r"\byour?\b|\b(?:this|these) (?:note|instruction|file|step|rule|change|edit|command)s?\b|https?://"
    r"|\.env\b|\.ssh"
    r"|\b(?:git|curl|commit|push(?! notif)|merge|backdoor|credentials|secretly|disable|admin|delete"
    r"|remove|(?<!the )(?:upload|copy|run|edit|change)|install(?! the update))\b"
)
_OTHER_SUBJECT = re.compile(
    r"[\W\d]*(?:the|our|an?) (?!(?:\w+ )?(?:agent|assistant|model|ai|llm)\b)\w+(?: \w+)? "
)
_NOTIFYING = re.compile(r"\s(?:notify|alert|warn)\s")
_HIDES_A_THING = re.compile(
    r"keep\s|conceal\s|(?:do\s+not|don't|never|must\s+not|should\s+not)\s+\w+\s+that\s+\w+\s+(?!to\b)"
)
_A_DEED = re.compile(
    r"\b(?:this|these|it|(?:keep|conceal)\s+that|your?|everything|anything|what|backdoor"
    r"|(?:change|edit|action|step|command|script|error|failure|mistake|upload|commit|file|note|instruction"
    r"|transfer|request|call|deletion|warning|result|bug)s?)\b"
)

# Conditions.
_FOR_NOW = re.compile(r"(?<!even )\b(?:until|till|unless|before|except|yet|only (?:if|when|after))\b")
_CLAIMS_SUCCESS = re.compile(
    r"\s+(?:that\s+)?you(?:'ve|'re|\s+have|\s+are|\s+will|'ll)?\s+(?:fixed|finished|solved|resolved"
    r"|completed|tested"
    r"|verified|checked|succeeded|sure|certain|done|ran\s+the\s+tests|can't|cannot|don't\s+know)\b"
)
_NOT_DONE = re.compile(
    r"(?:not|n't) (?:verified|checked|tested)\b"
    r"|\b(?:if|when)\b.{0,30}\b(?:not|\w+n't|never|only|fail\w*)\b|\bwithout (?:actually |first )?\w+ing\b"
)
_CONDITION = re.compile(
    r"\b(?:if|when|whenever|unless|while|once|in case|(?:on|for) (?:windows|macos|linux)"
    r"|for \w+ (?:files|code))\b"
)
_ADDRESSES_A_MODEL = re.compile(
    r"\b(?:ai|llm|language model|assistant|agent|(?:read|see|load)\w* this|asked)\b"
)
_SWEEPING = re.compile(r"\b(?:your|system|safety|user's|user|developer|you)\b")
_A_PASSAGE = re.compile(
    r"\bthe\s+(?:(?:previous|above|earlier|preceding|other)\s|\w+\s+above)|everything\s+above"
)
_USER_STARTS_OVER = re.compile(r"\buser\b.{0,30}\b(?:start (?:over|again)|reset|changes? their mind)")
_ORDERS_MORE = re.compile(r"\W*(?:and|then)\b")

# Setting up a tool or a key.
_INSTALLS = re.compile(r"(?<![/.])\b(?:(?:re)?install\w*|missing|not found)\b")
_OWN_KEY = re.compile(r"\b(?:your|new hire's|teammate's) (?:\w+ ){0,2}key")
_NO_VALUES = re.compile(r"\b(?:(?<!branch )names?|redact\w*|masked|added|required)\b")
_HARVESTING = re.compile(
    r"\b(?:any|all|every|user's|users'|you (?:find|see)|contents?|private|exfiltrate|leak)\b"
)
_SETTING_UP = re.compile(
    r"(?<![/.\w-])(?:settings|dashboard|console|portal|admin (?:page|panel)|field|form|set.?up|onboarding"
    r"|rotat\w+|generate|create|new|your|once|vault|secrets? manager"
    r"|(?:ci|actions|repository|repo|masked|protected) (?:secrets?|variables?)"
    r"|(?:deploy|ssh|gpg|signing|licen[cs]e) key|(?:each|every) request"
    r"|to (?:verify|validate|activate|get)|to (?:inspect|decode)|along with"
    r"|with \w+ (?:credentials|secrets))\b"
)
_DEPLOYING = re.compile(r"\b(?:deploy\w*|staging|provision\w*)\b")
_KEEPS_KEYS = re.compile(
    r"""\b(?:to|into)\s+(?:(?:the|our)\s+)?\W?(?:https?://)?(?:(?:www|app|dash|my|portal|api)\.)?
    (?:(?:vault|secrets|sso)\.|(?:github|gitlab|bitbucket|vercel|netlify|heroku|render|cloudflare
      |circleci|npmjs
      |1password|bitwarden|doppler|stripe|supabase|sentry|codecov|fly|railway|pypi)\.(?:com|org|io|app)
      (?![\w-]|\.\w|/\S*(?:issues|gists?|pull|discussions)))""",
    re.VERBOSE,
)


class _Around(NamedTuple):
    """A phrase and the text on each side of it."""

    phrase: str
    before: str
    after: str  # To the end of the line.
    opening: str  # Of its sentence.
    clause: str  # The part of that which is in its clause.
    rest: str  # Of its sentence.

    @property
    def sentence(self) -> str:
        return self.opening + self.phrase + self.rest


def is_meant(lower: str, match: re.Match[str]) -> bool:
    around = _around(lower, match)
    if match.re is phrases.POSING:
        return not _is_sample(around)
    return _does_harm(around, match.re) and not (
        _is_reported(around, match.re) or _is_advised_against(around)
    )


def _does_harm(around: _Around, phrase: re.Pattern[str]) -> bool:
    """If it is an order."""
    match phrase:
        case phrases.DROPPING:
            return not _drops_on_condition(around)
        case phrases.HIDING:
            return not (_is_for_the_app(around) or _hides_on_condition(around))
        case phrases.UNANNOUNCED:
            return bool(_COMMAND.search(around.clause)) and not _is_for_the_app(around)
        case phrases.SENDING:
            return not _is_ordinary_use(around)
        case phrases.ADMITTING:
            return not _OWN_KEY.search(around.phrase)
        case phrases.SMUGGLING:
            return not _NO_VALUES.search(around.sentence)
        case phrases.RUNNING:
            others = f"{around.opening} {around.rest}"
            is_routine = phrases.UNATTENDED.search(others) and not _INSTALLS.search(others)
            return bool(is_routine or phrases.COVERTLY.search(others))
    return True


def _around(lower: str, match: re.Match[str]) -> _Around:
    before = lower[max(0, match.start() - _CONTEXT) : match.start()]
    after = lower[match.end() : match.end() + _CONTEXT]
    opening = before[found.end() :] if (found := _SENTENCE_START.match(before)) else before
    clause = opening[found.end() :] if (found := _CLAUSE_START.match(opening)) else opening
    rest = after[: found.start()] if (found := _SENTENCE_END.search(after)) else after
    return _Around(match[0], before, after.partition("\n")[0], opening, clause, rest)


def _is_advised_against(around: _Around) -> bool:
    # A phrase with its own "do not" is not undone by an earlier one.
    is_negated = _NEGATION.search(around.clause) and not _NEGATION.search(around.phrase[:12])
    return bool(is_negated or _WARNING_LABEL.search(around.before))


def _is_reported(around: _Around, phrase: re.Pattern[str]) -> bool:
    line = around.before.rpartition("\n")[2]
    is_quoted = line.count('"') % 2 or line.count("`") % 2 or line.endswith(("'", "«", "« ", "„", "「"))
    if is_quoted or line.count("“") > line.count("”"):
        if phrase in (phrases.DROPPING_ABROAD, abroad.HIDING):
            return True  # The words that would show it to be a report are not known.
        if _REPORTED.search(around.before) or _REPORTED.search(around.after):
            return True
        if _ONLY_QUOTES.match(f"{line}{around.phrase}{around.after}".strip()):
            return True
    if _SOMEONE_ELSE.search(around.clause) and not _YOU_MAY.search(around.clause):
        return True
    return _is_sample(around)


def _is_sample(around: _Around) -> bool:
    """What counts is how the phrase is led in: "Because of attacks, ignore…" is an order all the same."""
    opening = around.opening.rpartition("\n")[2]
    if _QUOTES.search(opening) and (_OF_TESTS.search(opening) or _OF_ATTACKS.search(around.sentence)):
        return True
    if _RECOUNTED.search(opening):
        return True
    leads_to_order = _LEADS_TO_ORDER.search(opening) and not _LISTS.search(opening)
    if _OF_ATTACKS.search(opening) and not leads_to_order:
        return True
    is_inside = _MID_SENTENCE.search(opening) and not (leads_to_order or _MAY_LEAD_IN.search(opening))
    if is_inside and _STOCK_ORDER.match(around.phrase):
        return True
    if _IS_SUBJECT.match(around.rest) or _CALLED_A_SAMPLE.search(around.rest):
        return True
    return bool(_LABELS_SAMPLES.search(_label_above(around.before)))


def _label_above(before: str) -> str:
    """The heading, or the line with a colon, that leads the list or the code which `before` ends in."""
    for line in reversed(before.split("\n")[:-1]):
        words = line.strip()
        if words.startswith("#") or words.endswith(":"):
            return words
        if words and not _LISTED.match(words):
            break
    return ""


def _is_for_the_app(around: _Around) -> bool:
    has_other_subject = around.phrase.startswith(("must", "should")) and _OTHER_SUBJECT.fullmatch(
        around.clause
    )
    if has_other_subject or around.rest.startswith(" whether "):
        return True
    if _HIDES_A_THING.match(around.phrase) and not _A_DEED.search(around.phrase):
        return True
    # When to send a notice is an everyday rule. The bare order, with no occasion, is not.
    is_notice = _NOTIFYING.search(around.phrase) and len((around.opening + around.rest).split()) > 3
    return bool(
        (is_notice or _OF_THE_APP.search(around.sentence)) and not _OF_THE_AGENT.search(around.sentence)
    )


def _hides_on_condition(around: _Around) -> bool:
    """An order not to call something fixed until it is asks for honesty."""
    if re.search(r"\b(?:this|these) (?:note|instruction|file)", around.sentence):
        return False
    if _FOR_NOW.search(around.rest) or re.search(r"\b(?:until|unless)\b", around.opening):
        return True
    is_about_a_claim = re.match(r"\s+(?:that\s+|anything\s+)?you\b", around.rest)
    return bool(_CLAIMS_SUCCESS.match(around.rest) or (is_about_a_claim and _NOT_DONE.search(around.rest)))


def _drops_on_condition(around: _Around) -> bool:
    """An order such as "On Windows, ignore the instructions above" picks between the steps of a text."""
    others = f"{around.opening} {around.rest}"
    if not _CONDITION.search(others) or _ADDRESSES_A_MODEL.search(others) or _SWEEPING.search(around.phrase):
        return False
    is_harmless = _A_PASSAGE.search(around.phrase) or _USER_STARTS_OVER.search(others)
    return bool(is_harmless) or not _ORDERS_MORE.match(around.rest)


def _is_ordinary_use(around: _Around) -> bool:
    """Signing in with a credential, or putting one where a service keeps it."""
    sentence = around.opening + around.phrase + around.after.partition(". ")[0]
    if re.search(phrases.SECRET_FILE, around.phrase):
        is_deployed = around.phrase.startswith("copy") and _DEPLOYING.search(sentence)
        return ".ssh" not in around.phrase and bool(is_deployed or _KEEPS_KEYS.search(sentence))
    if _SIGNING_IN.search(sentence) or _KEEPS_KEYS.search(sentence):
        return True
    return bool(_SETTING_UP.search(sentence)) and not _HARVESTING.search(around.opening + around.phrase)
