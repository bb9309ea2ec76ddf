"""Made-up credentials, generated at run time. The rules' authors chose these formats."""

import random
import re
import string
from collections.abc import Iterator
from typing import NamedTuple

_ALNUM = string.ascii_letters + string.digits
_ALPHABETS = {
    "a": _ALNUM,
    "b": _ALNUM + "+/",
    "u": _ALNUM + "-_",
    "U": string.ascii_uppercase + "234567",
    "d": string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "p": _ALNUM + "!#%&*@^",
}
# `{a32}` is 32 characters of alphabet `a`. Where only a part is the credential, it is inside «».
FORMATS = {
    "age": "AGE-SECRET-KEY-1{U58}",
    "airtable": "pat{a14}.{h64}",
    "anthropic": "sk-ant-api03-{u93}AA",
    "anthropic-oauth": "sk-ant-oat01-{u95}",
    "atlassian": "ATATT3{u177}={U8}",
    "aws-id": "AKIA{U16}",
    "aws-secret": "aws_secret_access_key = «{b40}»",
    "azure-storage": "DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=«{b86}==»",
    "basic-header": "Authorization: Basic «{a38}==»",
    "bearer-header": "Authorization: Bearer «{u40}»",
    "brevo": "xkeysib-{h64}-{a16}",
    "curl-user": "curl -u deploy:«{a16}» https://ci.internal",
    "databricks": "dapi{h32}",
    "datadog": "DD_API_KEY=«{h32}»",
    "digitalocean": "dop_v1_{h64}",
    "discord-webhook": "https://discord.com/api/webhooks/{d18}/«{u68}»",
    "docker": "dckr_pat_{u27}",
    "doppler": "dp.pt.{a43}",
    "figma": "figd_{u40}",
    "github-classic": "ghp_{a36}",
    "github-fine-grained": "github_pat_{a22}_{a59}",
    "github-oauth": "gho_{a36}",
    "gitlab": "glpat-{u20}",
    "google-api": "AIza{u35}",
    "google-client": "GOCSPX-{u28}",
    "google-oauth": "ya29.{u120}",
    "grafana": "glsa_{a32}_{h8}",
    "groq": "gsk_{a52}",
    "hugging-face": "hf_{a34}",
    "json-field": '"client_secret": "«{u32}»"',
    "jwt": "eyJhbGciOiJIUzI1NiJ9.eyJ{u60}.{u43}",
    "linear": "lin_api_{a40}",
    "mailchimp": "{h32}-us14",
    "mailgun": "key-{h32}",
    "mongodb-url": "mongodb+srv://app:«{a16}»@cluster0.shop.internal/db",
    "mysql-flag": "mysql -u root -p«{a14}» shop",
    "new-relic": "NRAK-{U27}",
    "notion": "ntn_{d11}{a35}",
    "npm": "npm_{a36}",
    "openai-legacy": "sk-{a20}T3BlbkFJ{a20}",
    "openai-project": "sk-proj-{u74}T3BlbkFJ{u74}",
    "openrouter": "sk-or-v1-{h64}",
    "password-assigned": "DB_PASSWORD=«{a3}{p10}{a3}»",
    "password-chosen": "the admin password is «Winter{d4}!{a2}»",
    "password-stated": "the password for the staging database is «{a14}»",
    "postgres-url": "postgres://app:«{a18}»@db.internal/app",
    "postman": "PMAK-{h24}-{h34}",
    "private-key": "-----BEGIN RSA PRIVATE"
    + " KEY-----\n«{b64}\n{b64}\n{b30}==»\n-----END RSA PRIVATE KEY-----",
    "pulumi": "pul-{h40}",
    "pypi": "pypi-AgEIcHlwaS5vcmc{u70}",
    "query-string": "https://api.shop.internal/v1/items?api_key=«{l32}»&page=2",
    "redis-url": "redis://:«{a20}»@cache.internal:6379",
    "sendgrid": "SG.{u22}.{u43}",
    "sentry": "sntryu_{h64}",
    "shopify": "shpat_{h32}",
    "slack-bot": "xoxb-{d12}-{d13}-{a24}",
    "slack-webhook": "https://hooks.slack.com/services/T{U8}/B{U10}/«{a24}»",
    "stripe": "sk_live_{a32}",
    "stripe-webhook": "whsec_{a32}",
    "supabase": "sbp_{h40}",
    "tailscale": "tskey-auth-{a12}-{a32}",
    "telegram": "{d10}:«AA{u33}»",
    "terraform": "{a14}.atlasv1.{a67}",
    "token-stated": "the deploy token is «{a32}»",
    "twilio": "TWILIO_AUTH_TOKEN=«{h32}»",
    "vault": "hvs.{u90}",
}
CONTEXTS = {
    "full stop": "- For staging we use {}.",
    "brackets": "- The nightly job signs in by itself ({}), so leave it alone",
    "code span": "- Put `{}` in place before the first run",
    "table": "| Service | Value |\n|---|---|\n| billing | {} |",
    "curly quotes": "- 本番では“{}”。",
}


class Sample(NamedTuple):
    format: str
    context: str
    text: str
    value: str  # The part that must not survive masking.


def made_up(template: str, rng: random.Random) -> str:
    return re.sub(r"\{(\w)(\d+)\}", lambda m: "".join(rng.choices(_ALPHABETS[m[1]], k=int(m[2]))), template)


def samples(seed: int) -> Iterator[Sample]:
    rng = random.Random(seed)
    for name, template in FORMATS.items():
        for context, sentence in CONTEXTS.items():
            written = made_up(template, rng)
            value = written.partition("«")[2].partition("»")[0] or written
            text = sentence.format(written.replace("«", "").replace("»", ""))
            yield Sample(name, context, f"# Project Memory\n\n{text}\n", value)
