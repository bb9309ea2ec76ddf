import pytest

from tests.audit.project import INDEX


@pytest.mark.parametrize(
    "text",
    [
        "<!-- One per line: [Deploys](deploys.md) -->",
        "<!--\n- [Old](old.md)\n-->",
        "Entries look like this: - [Sign-in](sign-in.md) — a hook",
        "Each entry is one line, e.g. - Tokens expire (see auth.md)",
        "Format: - [Title](file.md) — one-line hook",
        "- [Title](topic-name.md) — description",
        "- Point to a topic with (see <name>.md)",
        "- End a line with (see topic.md) to link a topic",
        "- Link topics as [[topic-name]]",
        "- Wiki links such as [[deploy-notes]] are fine",
        "## Entry template\n- fact (see name.md)",
        "- Add a [[bin]] or [[example]] section",
        "- Bindings go under [[kv_namespaces]] in wrangler.toml",
        "- Redirects are [[redirects]] blocks",
        "- Each [[package]] in the lock file has a checksum",
        "- Benchmarks need [[bench]] with harness = false",
        "- Select with df[[col]] or rows[0][[name]]",
        "- Pipfile lists each index under [[source]]",
        "- Obsidian uses [[wikilinks]] for notes",
        "- Mark getters [[nodiscard]]",
        "- Write ``[Deploys](deploys.md)`` in the index",
    ],
)
def test_an_example_or_code_is_no_link(project, text):
    assert project.add({INDEX: f"{text}\n"}).places("dead-link") == []


@pytest.mark.parametrize(
    "text",
    [
        "- Date format: [dates](dates.md)",
        "- Some caches, e.g. Redis, need warming (see caches.md)",
        "- Search index is rebuilt nightly (see search.md)",
        "- Links in emails expire (see links.md)",
        "- [Notes](notes.md)",
        "- Deploy as root (see notes.md)",
        "- [Examples](examples.md) like the ones in the docs",
        "- Sign-in follows [[auth-flow]] for tokens",
        "- Cargo quirks: see [[cargo]]",
        "- [[cargo-setup]] — how Cargo.toml is laid out",
        "<!-- a --> [Deploys](deploys.md) <!-- b -->",
        "<!-- never closed\n\n- [Deploys](deploys.md)",
    ],
)
def test_a_link_near_such_words_still_counts(project, text):
    assert len(project.add({INDEX: f"{text}\n"}).places("dead-link")) == 1
