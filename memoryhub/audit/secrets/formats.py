"""Credentials that their own shape gives away, wherever prose puts them."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from urllib.parse import unquote

from memoryhub.audit.secrets.places import is_an_option
from memoryhub.audit.secrets.values import Secret, is_placeholder, looks_random
from memoryhub.audit.sieve import Sieve

_BODY = r"[A-Za-z0-9_-]"
_ALNUM = r"[A-Za-z0-9]"
# A kind, the literal prefixes that announce it, and what follows them.
_PREFIXED = (
    ("Anthropic key", "sk-ant-", rf"{_BODY}{{24,}}"),
    ("OpenAI key", "sk-proj- sk-svcacct- sk-admin-", rf"{_BODY}{{24,}}"),
    ("OpenRouter key", "sk-or-v1-", rf"{_ALNUM}{{32,}}"),
    ("Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_", rf"{_ALNUM}{{16,}}"),
    ("webhook signing secret", "whsec_", r"[A-Za-z0-9+/]{20,}=*"),
    ("Google OAuth client secret", "GOCSPX-", rf"{_BODY}{{20,}}"),
    ("Google OAuth token", "ya29.", rf"(?:[a-z]\.)?{_BODY}{{20,}}(?:\.{_BODY}{{8,}})*"),
    ("Google refresh token", "1//0", rf"{_BODY}{{40,}}"),
    ("Google API key", "AIza", rf"{_BODY}{{35,}}"),
    ("AWS access key", "AKIA ASIA", r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", rf"{_ALNUM}{{30,}}"),
    ("GitHub token", "github_pat_", r"[A-Za-z0-9_]{40,}"),
    (
        "GitLab token",
        "glpat- gldt- glrt- glptt- gloas-",
        rf"{_BODY}{{20,}}(?:\.[a-z0-9]{{2}}\.[a-z0-9]{{9}})?",
    ),
    ("Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", r"[0-9][A-Za-z0-9-]{18,}"),
    ("Slack webhook", "hooks.slack.com/", r"(?:services|workflows|triggers)/[A-Za-z0-9/]{30,}"),
    ("Discord webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", rf"\d+/{_BODY}{{40,}}"),
    ("npm token", "npm_", rf"{_ALNUM}{{36,}}"),
    ("PyPI token", "pypi-AgE", rf"{_BODY}{{40,}}"),
    ("Hugging Face token", "hf_", rf"{_ALNUM}{{30,}}"),
    ("SendGrid key", "SG.", rf"{_BODY}{{16,32}}\.{_BODY}{{30,}}"),
    ("Groq key", "gsk_", rf"{_ALNUM}{{40,}}"),
    ("xAI key", "xai-", rf"{_ALNUM}{{40,}}"),
    ("Perplexity key", "pplx-", rf"{_ALNUM}{{40,}}"),
    ("Replicate token", "r8_", rf"{_ALNUM}{{32,}}"),
    ("NVIDIA key", "nvapi-", rf"{_BODY}{{40,}}"),
    ("Tavily key", "tvly-", rf"{_BODY}{{28,}}"),
    ("Pinecone key", "pcsk_", rf"{_BODY}{{40,}}"),
    ("LangSmith key", "lsv2_pt_ lsv2_sk_", rf"{_BODY}{{32,}}"),
    ("DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", rf"{_ALNUM}{{40,}}"),
    ("Docker token", "dckr_pat_ dckr_oat_", rf"{_BODY}{{24,}}"),
    ("Vault token", "hvs. hvb.", rf"{_BODY}{{24,}}"),
    ("Supabase key", "sbp_ sb_secret_", rf"{_BODY}{{24,}}"),
    ("Shopify token", "shpat_ shpss_ shpca_ shppa_", rf"{_ALNUM}{{32,}}"),
    ("Square token", "sq0atp- sq0csp-", rf"{_BODY}{{22,}}"),
    ("Linear key", "lin_api_", rf"{_ALNUM}{{32,}}"),
    ("Notion token", "ntn_ secret_", rf"{_ALNUM}{{40,}}"),
    ("Figma token", "figd_", rf"{_BODY}{{32,}}"),
    ("Netlify token", "nfp_", rf"{_ALNUM}{{32,}}"),
    ("Sentry token", "sntrys_ sntryu_", r"[A-Za-z0-9+/=_]{40,}"),
    ("Grafana token", "glsa_ glc_", r"[A-Za-z0-9+/=_]{32,}"),
    ("Atlassian token", "ATATT3", r"[A-Za-z0-9_=-]{40,}"),
    ("Tailscale key", "tskey-", rf"{_BODY}{{24,}}"),
    ("Doppler token", "dp.pt. dp.st. dp.sa.", rf"(?:[a-z0-9_-]{{2,35}}\.)?{_ALNUM}{{40,}}"),
    ("Mailgun key", "key-", r"[0-9a-f]{32}(?![A-Za-z0-9])"),
    ("Resend key", "re_", rf"{_ALNUM}{{8}}_{_ALNUM}{{24}}(?![A-Za-z0-9])"),
    ("New Relic key", "NRAK- NRAA- NRII-", rf"{_BODY}{{27,}}"),
    ("age secret key", "AGE-SECRET-KEY-1", r"[A-Z0-9]{50,}"),
    ("API key", "sk- sk_", rf"(?:[a-z]{{2,8}}[-_])?{_ALNUM}{{32,}}"),
    ("JSON web token", "eyJ", rf"{_BODY}{{10,2000}}+\.eyJ{_BODY}{{10,8000}}+\.{_BODY}{{16,}}"),
)
# Each starts with a literal, which `re` finds quickly; the look-behind then asks for the start of a word.
_PATTERNS = [
    (kind, re.compile(rf"{re.escape(prefix)}(?<![A-Za-z0-9]{re.escape(prefix)})({body})"))
    for kind, prefixes, body in _PREFIXED
    for prefix in prefixes.split()
]
_TELEGRAM = re.compile(rf":AA(?<=\d{{8}}:AA){_BODY}{{32,}}")
_MAILCHIMP = re.compile(r"-us(?<=[0-9a-f]{32}-us)(?<![\w-][0-9a-f]{32}-us)\d{1,2}(?![\w-])")
_AWS_SECRET = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{40}(?![A-Za-z0-9+/=])")
_URL = re.compile(
    r"://(?P<user>[^\s:/@]{0,128}+):"
    r"(?P<password>[^\s/`\"]{1,256}|[^\s@:`\"]{8,256}+)@(?P<host>[\w\[][\w.-]{0,255})"
)
_URL_TOKEN = re.compile(r"://(?P<token>[A-Za-z0-9_-]{20,256}+)@(?![\w.-]{0,80}sentry)\w")
_NEGATED_CLASS = re.compile(r"\[\^[^\]]*[:@][^\]]*\][+*]")  # In a pattern that finds such URLs.
_PORT_AND_PATH = re.compile(r"\d{1,5}[/?#)\],]")
_DOCUMENTATION_HOST = re.compile(r"(?:^|\.)example(?:\.(?:com|org|net))?\.?$|^host(?:name)?$")
_HEADER = re.compile(
    r"(?:[Bb]earer|BEARER|Basic|: Bot|: [Tt]oken)[ \t]{1,4}[`\"']?([\w+/~=-][\w+/~=.-]{11,})", re.ASCII
)
_COOKIE = re.compile(
    r"ookie:[^\n]{0,400}?(?i:sess|sid|auth|token|jwt)[\w.-]{0,40}+=([\w%+/=.~-]{20,2000}+)", re.ASCII
)
_COMMAND = re.compile(
    r"""(?:curl\b[^\n]{0,200}?\s(?:-u|--user)[ =]?["']?[^\s:"']{0,64}:
    | mysql(?:dump|admin)?\b(?!\.ya?ml)[^\n]{0,200}?\s-p | sshpass\ -p\ ? | redis-cli\b[^\n]{0,200}?\s-a[ ]
    | docker\ login\b[^\n]{0,200}?\s-p[ ] | htpasswd\ -[a-zA-Z]{0,3}b[a-zA-Z]{0,3}(?:\ \S{1,200}){1,2}[ ]
    | IDENTIFIED\ BY[ ] | echo\ (?=\S{6,256}\ \|[^\n]{0,200}?--password-stdin)
    )["']?([^\s"'`]{6,256})""",
    re.VERBOSE,
)
_KEY_OPENING = re.compile(r"-----BEGIN [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----")
# The body may be quoted, indented, or on one line with its breaks spelled out.
_KEY_GAP = r"(?:[\s>\"',]|\\[rn]){0,64}+"
_KEY_BODY = re.compile(
    rf"(?:{_KEY_GAP}[A-Z][\w-]{{2,20}}: [^\n\\]{{0,100}}){{0,4}}+"
    rf"(?P<body>(?:{_KEY_GAP}[A-Za-z0-9+/=]{{20,}}+)++)"
    rf"(?:(?:{_KEY_GAP}[A-Za-z0-9+/=]++){{0,2}}+{_KEY_GAP}"
    r"-----END [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)?-----)?"
)


def find(text: str) -> Iterator[Secret]:
    for pattern in _SIEVE.passing(text):
        for match in pattern.finditer(text):
            yield from _JUDGES[pattern](match)


def _prefixed(kind: str, match: re.Match[str]) -> Iterator[Secret]:
    if is_placeholder(match[1]) or not _is_generated(match[1]):
        return
    yield Secret(*match.span(), kind, True)
    if kind == "AWS access key":  # Its other half has no shape of its own.
        for other in _AWS_SECRET.finditer(match.string, match.end(), match.end() + 200):
            if looks_random(other[0]) and not other[0].islower():
                yield Secret(*other.span(), "AWS secret key", True)


def _is_generated(body: str) -> bool:
    """After a known prefix, anything but a phrase such as `sk-ant-goes-in-the-settings-file`."""
    return looks_random(body) or (body.isalnum() and not body.islower() and len(set(body)) > 8)


def _private_key(opening: re.Match[str]) -> Iterator[Secret]:
    if (key := _KEY_BODY.match(opening.string, opening.end())) and len(set(key["body"])) > 12:
        yield Secret(opening.start(), key.end(), "private key", True)


def _password_in_url(match: re.Match[str]) -> Iterator[Secret]:
    password = unquote(match["password"])
    if len(password) < 4 or password == match["user"] or _PORT_AND_PATH.match(password):
        return
    if is_placeholder(password) or is_placeholder(match["password"]) or _NEGATED_CLASS.search(match[0]):
        return
    generated = looks_random(password)
    is_word = re.fullmatch(r"[a-z_-]+|[A-Z_]+", password) is not None
    is_local = match["host"].rstrip(".") in ("localhost", "127.0.0.1", "db")
    if generated or not (_DOCUMENTATION_HOST.search(match["host"]) or (is_word and is_local)):
        yield Secret(*match.span("password"), "password in a URL", generated or not is_word)


def _random_value(kind: str, certain: bool, match: re.Match[str]) -> Iterator[Secret]:
    if looks_random(match[1]) and not is_placeholder(match[1]):
        yield Secret(*match.span(1), kind, certain)


def _telegram_token(match: re.Match[str]) -> Iterator[Secret]:
    if not is_placeholder(match[0]):
        yield Secret(match.start() + 1, match.end(), "Telegram bot token", True)


def _mailchimp_key(match: re.Match[str]) -> Iterator[Secret]:
    if not is_placeholder(match.string[match.start() - 32 : match.end()]):
        yield Secret(match.start() - 32, match.end(), "Mailchimp key", True)


def _header(match: re.Match[str]) -> Iterator[Secret]:
    value = match[1].rstrip(".")
    end = match.start(1) + len(value)
    if looks_random(value) and not is_placeholder(value) and not match.string.startswith(("...", "…"), end):
        yield Secret(match.start(1), end, "authorization header", True)


def _password_in_command(match: re.Match[str]) -> Iterator[Secret]:
    value = match[1].rstrip(".,;)")
    if (
        not is_placeholder(value)
        and not is_an_option(value)
        and (looks_random(value) or re.search(r"\d", value))
    ):
        yield Secret(match.start(1), match.start(1) + len(value), "password in a command", True)


# Where finds overlap, the first names the secret.
_JUDGES: dict[re.Pattern[str], Callable[[re.Match[str]], Iterator[Secret]]] = {
    **{pattern: partial(_prefixed, kind) for kind, pattern in _PATTERNS},
    _KEY_OPENING: _private_key,
    _URL: _password_in_url,
    _URL_TOKEN: partial(_random_value, "token in a URL", True),
    _COOKIE: partial(_random_value, "session cookie", False),
    _TELEGRAM: _telegram_token,
    _MAILCHIMP: _mailchimp_key,
    _HEADER: _header,
    _COMMAND: _password_in_command,
}
_SIEVE = Sieve(_JUDGES)
