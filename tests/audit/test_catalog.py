import re
from pathlib import Path

import pytest

from memoryhub.audit.catalog import RULES, explanation
from memoryhub.audit.rules import CHECKS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("rule", RULES)
def test_each_rule_is_documented(rule):
    assert re.search(
        r"\*\*Why it matters\.\*\*.+^Before.+^After", explanation(rule), re.DOTALL | re.MULTILINE
    )


def test_the_docs_and_the_code_name_the_same_rules():
    assert re.findall(r"^## (.+)", (DOCS / "rules.md").read_text("utf-8"), re.MULTILINE) == list(RULES)
    assert RULES.keys() - CHECKS.keys() == {"orphaned-store", "shared-store", "split-store"}
