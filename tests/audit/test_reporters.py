import csv
import io
import json
from dataclasses import replace

from memoryhub.audit.reporters import as_csv, as_json, as_sarif, as_text
from tests.audit.project import INDEX, key, tags


def test_no_report_holds_a_secret_even_from_a_file_name(project):
    findings = project.add({INDEX: key(1), f"store/{key(2)}.md": "a"}).findings()
    assert len(findings) == 3
    for report in (as_json(findings), as_csv(findings), as_sarif(findings, []), as_text(findings, 1)):
        assert findings[0].fingerprint in report or "MEMORY.md:1" in report
        assert key(1)[8:] not in report
        assert key(2)[8:] not in report


def test_csv_cells_stay_text(project):
    (finding,) = project.add({INDEX: "a" + tags('=1+1,"b"')}).findings()
    (row,) = csv.DictReader(io.StringIO(as_csv([replace(finding, project="-a", fix=" @b", message="\t=c")])))
    assert (row["decoded"], row["project"], row["fix"]) == ('\'=1+1,"b"', "'-a", "' @b")
    assert (row["message"], row["line"]) == ("\\t=c", "1")


def test_sarif_has_relative_paths_and_fingerprints(project):
    findings = project.add({INDEX: f"\n{key()}", "my docs/AGENTS.md": key()}).findings()
    report = json.loads(as_sarif(findings, [str(project.workspace)]))
    (run,) = report["runs"]
    assert report["version"] == "2.1.0"
    places = [result["locations"][0]["physicalLocation"] for result in run["results"]]
    assert [(place["artifactLocation"]["uri"], place["region"]["startLine"]) for place in places] == [
        ("MEMORY.md", 2),
        ("my%20docs/AGENTS.md", 1),
    ]
    bases = [run["originalUriBaseIds"][place["artifactLocation"]["uriBaseId"]]["uri"] for place in places]
    assert bases == [f"{project.store.as_uri()}/", f"{project.workspace.as_uri()}/"]
    for result, finding in zip(run["results"], findings, strict=True):
        assert run["tool"]["driver"]["rules"][result["ruleIndex"]]["id"] == result["ruleId"] == "secret"
        assert result["level"] == finding.severity
        assert result["partialFingerprints"]["memoryhub/v1"] == finding.fingerprint


def results_of(findings):
    return json.loads(as_sarif(findings, []))["runs"][0]["results"]


def test_github_can_follow_an_alert_whose_line_moves(project):
    def hashes(findings):
        return [result["partialFingerprints"]["primaryLocationLineHash"] for result in results_of(findings)]

    keys = f"{key(1)}\n{key(2)}\n"
    before = hashes(findings := project.add({INDEX: keys}).findings())
    assert hashes(project.add({INDEX: f"# Notes\n\n{keys}More.\n"}).findings()) == before
    assert len(set(hashes(findings * 2))) == 4


def test_a_sarif_message_has_no_placeholder_and_no_link(project):
    (finding,) = project.add({INDEX: key()}).findings()
    (result,) = results_of([replace(finding, message="{{env.X}} {0}", fix=r"\[a](b) c\d")])
    assert result["message"]["text"] == r"{{{{env.X}}}} {{0}} \\\[a\](b) c\d"
