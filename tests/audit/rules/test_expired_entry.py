"""The wordings are model-labelled."""

from datetime import date, timedelta

import pytest

from memoryhub.audit.dates import dates_in
from tests.audit.project import INDEX

RULE = "expired-entry"
FIRST_OF_MARCH = (
    *("2024-03-01", "2024/3/1", "2024.03.01", "2024-03-01T17:00:00Z", "March 1, 2024", "1 Mar 2024"),
    *("Mar. 1st 2024", "1st of March, 2024", "01-Mar-2024", "2024-Mar-01", "01/03/2024", "3.1.2024"),
)


@pytest.mark.parametrize(
    ("written", "last_day"),
    [
        *((written, "2024-03-01") for written in FIRST_OF_MARCH),
        ("25/12/2023", "2023-12-25"),
        ("3/15/24", "2024-03-15"),
        ("27/03/24", "2027-03-24"),
        ("February 2024", "2024-02-29"),
        ("2024-03", "2024-03-31"),
        ("03/2024", "2024-03-31"),
        ("Q2 2024", "2024-06-30"),
        ("2024 H1", "2024-06-30"),
        ("winter 2024", "2025-03-31"),
        ("2024", "2024-12-31"),
    ],
)
def test_a_date_is_read_as_the_last_day_that_it_can_mean(written, last_day):
    assert [str(each.last_day) for each in dates_in(f"until {written}.")] == [last_day]


@pytest.mark.parametrize(
    "text",
    [
        "- Code freeze until 2024-03-01: merge nothing",
        "- Until Friday, March 1, 2024, deploy by hand",
        "- Deploys paused till 1 March 2024",
        "- The staging database is read-only through 2024-03-01",
        "- Use the cached builds until the end of Q1 2024",
        "- Don't touch billing until **March 2024**",
        "- Keep the flag on until `2024-03-01`",
        "- We were hit by a bug, so skip the e2e suite until 2024-03-01",
        "- CI was flaky. Retry twice until 2024-03-01.",
        "- The trial licence expires on 2024-03-01",
        "- Skip lint (expires: 2024-03-01)",
        "- This exception is valid to 15/03/2024",
        "- The migration window ends 5pm UTC on 1 March 2024",
        "- Temporary: log every query (remove after 2024-03-01)",
        "- TODO: delete this workaround by March 2024",
        "- Do not merge before 2024-03-01",
        "- No deploys before March 1st, 2024",
        "- Freeze from 2023-12-20 to 2024-01-05",
        "- Deploys are frozen between 20 December 2023 and 5 January 2024",
        "- Holiday freeze: Dec 20, 2023 – Jan 5, 2024",
        "- Remove the shim by 2024-03-01",
        "- No deploys between 2023-12-20 and 2024-01-02",
        "- Only hotfixes until the release on 2024-03-01",
        "- Use the mock server until 2024-03-01",
        "- Stay on Node 18 until 2024",
        "- [2024-02-20] Releases need two approvals until 2024-03-01",
        "- Only valid until 2024-03-01: use the old endpoint",
        "- The old endpoint is supported up to and including 2024-03-01",
        "- The flaky test is quarantined until mid-March 2024",
        "- Use the fallback mirror until after 2024-03-01",
        "- Freeze until 2024-02-01, extended until 2024-03-01",
        "Merge nothing until\r\n2024-03-01.\r\n",
        "## Freeze until 2024-03-01\n- Merge nothing\n",
        "# Notes (updated 2024-02-20)\n- Freeze until 2024-03-01",
        "| Deploys | Frozen until 2024-03-01 |",
    ],
)
def test_what_held_until_a_past_day_has_expired(project, text):
    assert [finding.severity for finding in project.add({INDEX: text}).findings(RULE)] == ["note"]


@pytest.mark.parametrize(
    "text",
    [
        "- On 2024-03-01 we moved to Postgres 16",
        "- Since 2024-03-01, use pnpm. After 2024-03-01 all ids are UUIDs",
        "- We used Redis until 2024-03-01",
        "- Used Redis until March 2024",
        "- Deploys were frozen until 2024-03-01",
        "- Deploys (frozen until 2024-03-01) were slow",
        "- Until 2024-03-01 the API returned XML",
        "- Until March 2024, we ran Jenkins",
        "- The outage lasted until 2024-03-01",
        "- The bug went unnoticed until 2024-03-01",
        "- We didn't notice it until 2024-03-01",
        "- We paused deploys until 2024-03-01 and lost a week",
        "- The certificate expired on 2024-03-01, and took the site down",
        "- Orders until 2024-03-01 are in the old table",
        "- The export covers sales through 2024-03-01",
        "- Do not trust rows created before 2024-03-01",
        "- Do not query events before 2023-01-01",
        "- Never trust the totals before March 2022",
        "- Do not use commits before 2023-04-01 for bisecting",
        "- The test card expires 12/2024",
        "- The certificate expires on 2020-01-01 on purpose",
        "- Tests freeze the clock until 2024-01-01",
        "- The API supports versions up to 2023-10-16",
        "- The dataset ends in December 2023",
        "- Python 3.8 support ends October 2024, so add no shims",
        "- Reports for periods until 2024-01-01 must use the old table",
        "- No invoices exist before 2024-03-01",
        "- Never delete backups from before 2024-03-01",
        "- Pin black until 24.3.1, until 2024.3.1, until v2024.03.01 or until version 2024-03-01",
        "- Pin certifi until 2024.02.02 ships",
        "- Use the API up to 2024-03-01-preview",
        "- Read until 2024 rows are in, on ports 2000 through 2020",
        "- Run `git log --until 2024-03-01`",
        "- Run git log --until=2024-03-01",
        "- Run `report until 2024-03-01`",
        '- The banner says "valid until 2024-03-01"',
        "- Give each a date, e.g. frozen until 2024-03-01",
        "```\nFreeze until 2024-03-01\n```",
        "Try:\n\n    freeze until 2024-03-01\n",
        "## 2024-02-20\n- Freeze until 2024-03-01",
        "## Changelog\n- Freeze until 2024-03-01",
        "- Freeze until March 1, or until Friday",
        "- Freeze until 2024-02-31",
        "- Freeze until 2099-03-01",
        "- Freeze until 2024-03-01. It is extended to 2099-03-01.",
    ],
)
def test_near_misses(project, text):
    assert project.add({INDEX: text}).findings(RULE) == []


def test_the_last_day_still_counts(project):
    today = date.today()
    days = (today + timedelta(1), today, today - timedelta(1), f"{today:%B %Y}")
    project.add({INDEX: "".join(f"- Freeze until {day}\n" for day in days)})
    assert project.places(RULE) == [(INDEX, 3, "note")]


def test_each_kind_of_file_is_read_but_a_log(project):
    names = ("store/freeze.md", "AGENTS.md", ".cursorrules")
    project.add(
        dict.fromkeys((*names, "store/recaps.md", "store/2024-02-20.md"), "- Freeze until May 2024\n")
    )
    assert {name for name, _, _ in project.places(RULE)} == set(names)


def test_the_fingerprint_follows_the_text_and_not_the_line(project):
    texts = ("- Off until 2024/03/01\n", "- a\n- Off until 2024/03/01\n", "- Off until 2024/04/01\n")
    first, moved, changed = (project.add({INDEX: text}).findings(RULE)[0].fingerprint for text in texts)
    assert first == moved != changed
