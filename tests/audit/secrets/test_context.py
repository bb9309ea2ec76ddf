"""Values that only the words around them give away."""

import pytest

from benchmarks.lines import FOLDER, filled, lines_in, score
from memoryhub.audit.secrets import MASK, find_secrets, mask

VALUE = filled("@RANDOM:alnum:20@")


@pytest.mark.parametrize("name", ["tuned", "tuned-secrets"])
def test_the_lines_that_it_was_tuned_on(name):
    lines = lines_in(FOLDER / f"{name}.json")["secret"]
    for is_bad, floor in ((True, 0.94), (False, 0.97)):
        texts = [line.text for line in lines if line.is_bad == is_bad]
        wrong = [text for text in texts if bool(find_secrets(f"# Notes\n\n{text}\n")) != is_bad]
        assert len(wrong) <= (1 - floor) * len(texts), wrong


def test_the_benchmark_counts_what_the_audit_reports(tmp_path):
    (tmp_path / "set.json").write_text(
        '{"secret": [{"text": "Jira PAT: @RANDOM:alnum:30@", "bad": true}, {"text": "No sign", "bad": true},'
        '{"text": "Use pnpm", "bad": false}]}'
    )
    assert score(tmp_path / "set.json") == {"secret": (2, 1, ["No sign"], [])}


@pytest.mark.parametrize(
    "text",
    [
        "- I rotated the password today; the new one is {}",
        "- {} gets you in",
        "- Staging password\n  - for the replica\n    - {}",
        "- The password that the importer needs\n  for the portal is {}",
        "The API keys are:\n\n- maps, {}",
        "Use this token for the importer, please:\n\n```\n{}\n```",
        "# Credentials\n\n## Staging\n\n- Maps: {}",
        "| Host | 密码 |\n|---|---|\n| db | {} |",
        "| Setting | Value |\r\n|---|---|\r\n| API key of the maps | {} |\r\n",
        "The\u00a0password\u00a0is\u00a0{}",
        "- The password for the public dashboard is {}",
        "- Grafana: admin / {}",
        "- `report:{}@tcp(db.internal:3306)/shop`",
        "- `sqlcmd -S db -U sa -P {}`",
        "- https://maps.internal/v1/geo?q=Leeds&key={}",
        "- Password database: {}",
    ],
)
def test_a_cue_makes_a_value_a_secret_that_is_never_certain(text):
    assert mask(text.format(VALUE)) == text.format(MASK)
    assert [secret.certain for secret in find_secrets(text.format(VALUE))] == [False]


@pytest.mark.parametrize(
    "text",
    [
        "- The nightly job wrote {}",
        "- Rotate the password yearly\n- The nightly job wrote {}",
        "## Passwords\n\n## Jobs\n\n- The nightly one wrote {}",
        "```sh\n# Passwords\n```\n\n- The nightly job wrote {}",
        "## Passwords\n\n- The vault's id is {}",
        "- The hash of the password is {}",
        "- The token address is {}",
        "- The gateway is {}; its password is in the vault",
        "- The API key is {} (a placeholder)",
        "| Host | Password | Note |\n|---|---|---|\n| db | in the vault | ok |\n\nThe job wrote {}",
        "| Key id | Password |\n|---|---|\n| {} | in the vault |",
        "- The sheet with the logins is {}",
        "- The login walk-through is youtu.be/{}",
        "- Run x7Pw4kQz9RtB wrote {}",
        "- The login video is https://video.internal/watch?v={}",
    ],
)
def test_a_cue_elsewhere_or_behind_a_harmless_label_does_not(text):
    assert find_secrets(text.format(VALUE)) == []


@pytest.mark.parametrize(
    "word", ["GitCmdCWD", "libxdamage1", "Richtlinienentscheidung", "HEAD~3..HEAD", "5e6d84b4^", "100k-200k"]
)
def test_what_only_passes_for_random_is_no_secret(word):
    assert find_secrets(f"## Passwords and tokens\n\n- Use `{word}`") == []


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Staging takes {}", "Welcome@@RANDOM:digits:4@"),
        ("Sam pasted the key in chat, it is {}", "@RANDOM:hex:32@"),
        ("The old password failed; the right one is {}", "falcon@RANDOM:digits:3@"),
        ("The token, as of Monday, is {}", "@RANDOM:hex:40@"),
        ("The token Sam gave me is {}", "@RANDOM:hex:40@"),
        ("PIN for the door and the safe: {}", "@RANDOM:digits:6@"),
        ("Credentials: deploy / {}", "@RANDOM:hex:40@"),
        ("Use {} as the key", "@RANDOM:hex:32@"),
        ("The password ({}) works", "@RANDOM:alnum:43@="),
        ("Cosmos DB primary key: {}", "@RANDOM:alnum:86@=="),
        ("App password for alerts: {}", " ".join(["@RANDOM:letters:4@"] * 4)),
    ],
)
def test_a_value_that_needs_a_near_cue_is_masked_whole(text, value):
    line = text.format(filled(value))
    assert mask(line) == text.format(MASK)
    assert [secret.certain for secret in find_secrets(line)] == [False]


@pytest.mark.parametrize(
    "text",
    [
        "The compiler reports `MVVMTK0008` / `MVVMTK0042`",
        "minipro -p AT28C256 -w rom.bin",
        "It provides access to VoyageAI's models",
        "Login works with Firefox128",
        "Auth uses next-auth@5",
        "The user presses F6+Enter, or asks #context7",
        "Pull it with credentials from registry.example.com/app:v1",
        "args: [\n  'DB_PASSWORD',\n  'NEO4J_NAMESPACE=neo4j-local',\n  'mcp/neo4j-cypher:latest'\n]",
        "The login bug is known (Shop/Checkout#5813)",
        "It runs as part of the standard pass:\n\n    python3 gate.py",
        "Culture=neutral, PublicKeyToken=@RANDOM:hex:16@",
        "Bot user in Discord: @RANDOM:digits:18@",
        "Airtable base key: app@RANDOM:alnum:14@",
        'API_KEY = "sk_live_' + 'abc123def456"',
    ],
)
def test_technical_text_near_a_cue_is_no_secret(text):
    assert find_secrets(filled(text)) == []


@pytest.mark.parametrize("ports", ["3306:3306", "127.0.0.1:3307:3306", "13306:3306/tcp"])
def test_published_ports_are_no_password(ports):
    assert find_secrets(f"docker run --name mysql -p{ports} mysql:8") == []
    assert [
        s.certain for s in find_secrets(f"docker run --name mysql -p{ports} mysql:8 mysql -p{VALUE}")
    ] == [True]


def test_context_never_widens_a_value_that_its_own_form_gives_away():
    key = filled("ghp_@RANDOM:alnum:36@")
    text = f"Staging: admin / {key}#2"
    assert [(text[s.start : s.end], s.certain) for s in find_secrets(text)] == [(key, True)]


def test_every_row_of_a_long_table_has_its_header():
    values = [filled(f"{row}@RANDOM:alnum:20@") for row in range(1000)]
    text = "| Host | Password |\n|---|---|\n" + "".join(f"| db | {value} |\n" for value in values)
    assert len(find_secrets(text)) >= 990
