from memoryhub.audit.catalog import RULES, explanation
from tests.cases.sandbox import Sandbox


def test_a_rule_is_explained_in_the_words_of_the_docs(tmp_path):
    assert Sandbox(tmp_path).run("explain", "missing-pin").stdout.endswith(explanation("missing-pin"))


def test_the_rules_are_listed(tmp_path):
    assert [line.split()[0] for line in Sandbox(tmp_path).run("explain").stdout.splitlines()] == list(RULES)


def test_a_misspelled_rule_gets_a_suggestion(tmp_path):
    assert "Did you mean secret?" in Sandbox(tmp_path).run("explain", "secrets", exits=(2,)).stderr
