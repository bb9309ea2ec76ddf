"""Fuzz the template expander: `python -m tests.fuzz.templates [SECONDS] [SEED]`. See manifests.py."""

import json
import sys

from tests.fuzz.manifests import fuzz, read_app

PARTING = "\x1e"  # Between the prompt file, a variable's value and a YAML file that the prompt can name.
WORDS = (
    *("{{", "}}", " ?? ", " | ", "'", "v", "../", "/", "\0", "---\n", "\n---\n", "![a](", ")", '<img src="'),
    *(
        "prompt.",
        "skill.",
        "asset.",
        "asset_b64.",
        "behavior.",
        "include:",
        "env.",
        "secret.",
        "sys.",
        "app.",
    ),
    *("variables_required: ", "max_tokens_estimate: ", "!!set ", "!!binary ", "2030-01-01", "&a ", "*a"),
    PARTING,
)
SAMPLES = (
    "{{v}} {{ app.name }} {{env.UNSET ?? secret.SET ?? 'd'}} {{sys.cwd}} {{a | b}}\x1e{{skill.s}}",
    "{{include:behavior/b.yaml}} {{behavior.b}}\x1ev\x1ea: [1, {b: 2.0}, '{{v}}']",
    '![a](assets/logo.png "t") <img src="../assets/logo.png"> {{asset.logo}} {{asset_b64.logo}}',
    "---\nvariables_required: [v]\nmax_tokens_estimate: 10\n---\n\n{{v}}{{v}}\x1e{{prompt.p}}",
)


def expand(folder, data):
    prompt, value, included = (*data.split(PARTING.encode(), 2), b"", b"")[:3]
    manifest = {
        "app": {"app_id": "demo", "name": "Demo"},
        "variables": {"v": value.decode(errors="replace")},
        "agents": [{"id": "main", "system_prompt": "{{prompt.p}}"}],
    }
    files = {"app.yaml": json.dumps(manifest).encode(), "prompts/p.md": prompt, "behavior/b.yaml": included}
    read_app(folder, files).prompts[0].text.encode()  # A lone surrogate would break a page.


if __name__ == "__main__":
    fuzz(expand, SAMPLES, WORDS, *sys.argv[1:])
