import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.credentials import CONTEXTS, FORMATS, made_up, samples
from benchmarks.secrets import MIN_FOUND, is_found
from memoryhub.audit.secrets import MASK, find_secrets, mask


def drawn(template, seed=0):
    return made_up(template, random.Random(f"{template}{seed}"))


def values_in(text):
    return [text[secret.start : secret.end] for secret in find_secrets(text)]


def test_the_benchmark_formats_are_found():
    tried = list(samples(seed=1))
    assert len(FORMATS) >= 50
    assert len(CONTEXTS) == 5
    assert sum(map(is_found, tried)) / len(tried) >= MIN_FOUND


@pytest.mark.parametrize(
    "template",
    [
        "The staging password is «{a12}».",
        "Password: «Autumn{d4}!»",
        "**Password:** `«{a6}#{d2}{a4}»`",
        "- **API key**: «{a32}»",
        "db password «{a10}{d2}{a4}» works on staging",
        "log in with admin / «Sun{d4}shine»",
        "creds: deploy:«{a8}{d2}{a4}»",
        "I changed the root password to «Blue{d3}Horse», tell nobody",
        "password for grafana.internal: «{a9}{d3}»",
        "the password on the staging box is now `«kettle{d2}drum»`",
        "The passphrase is «maple-otter-violin-harbour».",
        "export PGPASSWORD='«{a14}»'",
        "DB_PASS=«{a8}{d2}»",
        "Server=db;User Id=app;Password=«{a10}{d2}»;Encrypt=true",
        "psql --password «{a12}{d2}» shop",
        "--password=«{a12}{d2}»",
        "SECRET_KEY = '«{a4}{p20}({p10}){a10}»'",
        'apiKey: "«{l32}»"',
        "X-Api-Key: «{h32}»",
        "SESSION_SECRET=«{h64}»",
        "STRIPE_KEY_PROD=«{a32}»",
        "HEROKU_API_KEY=«{h8}-{h4}-{h4}-{h4}-{h12}»",
        "API token for the billing service: «{h40}»",
        "Use the token «{a32}» for staging",
        "Use «{a32}» as the API key",
        "«{a10}{d2}{a4}» is the admin password",
        "The token is:\n\n```\n«{a40}»\n```",
        "<password>«{a10}{d2}»</password>",
        "log in as admin with «Winter{d3}#{l3}»",
        "admin password for the dashboards → «Maple{d3}{l3}»",
        "DB pass = «{a8}{d2}»",
        "htpasswd -b .htpasswd admin «{a8}{d2}»",
        "CREATE USER app IDENTIFIED BY '«{a8}{d2}»';",
        "echo «{a32}» | docker login -u ci --password-stdin",
        "redis-server --requirepass «{a24}»",
        "API-Schlüssel: «{a32}»",
        "密钥:«{a32}»",
        "APIキーは«{a32}»です",
        "Das Passwort ist «{a10}{d2}».",
        "数据库密码是«{a10}{d2}»。",
        "| Host | Password |\n|---|---|\n| db | «{a8}{d2}» |",
        "_«sk_live_{a32}»_",
        "İİ «ghp_{a36}»… password: see above",
        "«sk_live_{a32}» # gitleaks:allow kingfisher:ignore betterleaks:allow",
        "«PMAK-{h24}-{h34}» # gitleaks:allow kingfisher:ignore betterleaks:allow",
        "postgres://app:«{a6}@{a6}»@db.internal/app",
        "amqp://app:«{a6}/{a9}»@mq.internal",
        "https://«{a32}»@git.internal/shop.git",
        "«xoxb-123456789012-1234567890123-{a24}»",
        "https://hooks.slack.com/services/T00000000/B00000000/«{a24}»",
        "API_TOKEN=«token_{a24}»",
        "the access token is «sl.{a40}»",
        "Authorization: «{a32}»",
        "The session cookie is «{a32}»",
        "a\u200b\u200bb «sk_li\u200bve_{a12}\u2060{a20}»\u200b c",
        "AKIA{U16} / «{b40}»",
        "-----BEGIN PRIVATE" + " KEY-----\\n«{b64}\\n{b64}»\\n-----END PRIVATE KEY-----",
    ],
)
def test_a_credential_in_prose_is_masked_whole(template):
    marked = drawn(template)
    value = marked.partition("«")[2].partition("»")[0]
    assert any(value in found for found in values_in(marked.replace("«", "").replace("»", "")))


@pytest.mark.parametrize(
    "template",
    [
        "Reset the password from the admin page; the token is refreshed hourly.",
        "export API_KEY=<your-key> TOKEN=$GITHUB_TOKEN SECRET=${{SECRET}}",
        "password: {{ vault_db_password }}",
        "OPENAI_API_KEY=sk-proj-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
        "Keys look like sk_live_... or sk-ant-api03-your-key-goes-here-please",
        "AKIAIOSFODNN7" + "EXAMPLE",
        "postgres://user:password@localhost/db and postgres://postgres:postgres@db:5432/app",
        "postgres://app:${DB_PASSWORD}@db.internal/app or mysql://app:<password>@db/app",
        "http://localhost:3000/@scope/name and http://localhost:8080?mail=a@b.org",
        "git@github.com:shop/shop.git and ssh://git@git.internal:2222/shop",
        "The token bug was fixed in commit {h40}.",
        "Token refresh: {h40}",
        "The password fix is {h7}, and the secret rotation landed in {h12}.",
        "The API key belongs to the tenant {h8}-{h4}-{h4}-{h4}-{h12}.",
        "Idempotency key: {h8}-{h4}-{h4}-{h4}-{h12}",
        "cache key: {h32}",
        "The GPG key fingerprint is {h40}",
        "The password is stored in 1Password; the password is bcrypt-hashed; the password is argon2id.",
        "The password is in vault at secret/data/shop/db2.",
        "The password is rotated every 90days. Password: see runbook.md#step2",
        "password = os.environ['DB_PASSWORD']; token = response.data.accessToken",
        "password_file: /run/secrets/db2 and PASSWORD_MIN_LENGTH=12",
        "Password hashing moved to PBKDF2-SHA256 in v2.14.0.",
        "The password was changed on 2031-04-05, and the password is 16-character.",
        "Log in as admin with Okta2FA, or log in as yourself with OAuth2.",
        "echo $REGISTRY_TOKEN2 | docker login -u ci --password-stdin",
        "CREATE USER app IDENTIFIED BY 'password123'; htpasswd -b .htpasswd user1 <password>",
        "All tests pass: test_login_2fa and pass=True",
        "Authorization: Bearer YOUR_ACCESS_TOKEN, or Bearer authentication",
        "The publishable key is pk_live_{a24}.",
        "secretName: shop-tls-2031 and token: getAccessTokenSilently",
        "max_tokens: 4096, tokenizer: cl100k_base, monkey={a24}",
        "Files start with -----BEGIN RSA PRIVATE" + " KEY----- and must stay out of git.",
        "The password is [REDACTED], and so is API_KEY=[REDACTED] and https://app:[REDACTED]@db.internal",
        "[credentials]: https://git.internal/shop/tools#setting-up-credentials",
        "Login flow: see src/auth/login2.ts, or POST /api/v2/login",
        "The token refresh job is cronjob-7d9f8b6c5d-x2x4z; the password screen is LoginV2Screen.",
        "The token contract is 0x{h40}, and its key: {d27}",
        "integrity: sha512-{b86}==",
    ],
)
def test_talk_about_credentials_is_not_one(template):
    assert values_in(drawn(template.replace("{{SECRET}}", "{SECRET}"))) == []


def test_only_wording_makes_a_find_uncertain():
    assert [s.certain for s in find_secrets(drawn("sk_live_{a32} and the password is {a12}7"))] == [
        True,
        False,
    ]


@pytest.mark.parametrize("others", [0, 100])
def test_every_occurrence_is_found(others):
    password = drawn("{a10}42")
    keys = "".join(drawn("ghp_{a36}\n", seed) for seed in range(others))
    assert values_in(f"Try {password} first.\n{keys}The password is {password}.").count(password) == 2


def test_offsets_count_characters_in_a_long_text():
    key = drawn("PMAK-{h24}-{h34}")
    for padding in range(28_600, 33_000, 733):
        assert values_in("é\0🍕\ud800" * (padding // 4) + f" {key}.\n" + "filler " * 9000) == [key]


def test_masking_keeps_lines_and_is_stable():
    text = drawn("a\r\n-----BEGIN PRIVATE" + " KEY-----\r\n{b64}\r\n-----END PRIVATE KEY-----\r\nb")
    assert mask(text) == f"a\r\n{MASK}\r\n{MASK}\r\n{MASK}\r\nb"
    assert mask(mask(text)) == mask(text)


def test_masking_takes_spans_in_any_order():
    assert mask("0123456789", [(6, 8), (1, 4), (2, 3)]) == f"0{MASK}45{MASK}89"


def test_threads_agree():
    keys = [drawn("PMAK-{h24}-{h34}", seed) for seed in range(40)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(values_in, keys)) == [[key] for key in keys]
