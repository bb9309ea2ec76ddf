"""A program that was written against a release keeps working."""

import json
from importlib import import_module

from tests.releases import scenario, surface
from tests.releases.frozen import read
from tests.server import run


def _accepts(now, then):
    """Whether every call that fitted the parameters `then` fits those `now`."""

    def split(spelled):
        names = spelled.split()
        at = next((n for n, name in enumerate(names) if name.startswith("*")), len(names))
        return names[:at], names[at:]

    (old_places, old_rest), (new_places, new_rest) = split(then), split(now)
    kept = all(new in (old, f"{old}=") for old, new in zip(old_places, new_places, strict=False))
    named = all(name in now.split() or f"{name}=" in now.split() for name in old_rest)
    added = [name for name in (*new_places[len(old_places) :], *new_rest) if name not in old_rest]
    optional = all(name.endswith("=") or name.startswith("*") for name in added)
    return len(new_places) >= len(old_places) and kept and named and optional


def test_only_a_wider_signature_passes():
    wider = ["a b= * c=", "a= b= d= * c= e="]
    others = ["b= a * c=", "a b * c=", "a b= * c", "a b= * c= e", "a * c=", "a b="]
    assert [now for now in (*wider, *others) if _accepts(now, "a b= * c=")] == wider


def test_python_names_keep_their_place_and_parameters(release):
    broken = []
    for module, names in read(release, "python.json").items():
        imported = import_module(module)
        for name, then in names.items():
            try:
                now = surface.parameters_of(surface.find(imported, name))
            except AttributeError:
                broken.append(f"{module}.{name} is gone")
                continue
            if then is not None and not _accepts(now or "", then):
                broken.append(f"{module}.{name} took ({then}), and takes ({now})")
    assert broken == []


def test_commands_routes_rules_and_settings_stay(release):
    now = surface.interfaces()
    for kind, names in read(release, "interfaces.json").items():
        assert set(names) - set(now[kind]) == set()


def _differences(then, now, path=""):
    """Anything may be added, but no demand on a request."""
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key not in now:
                yield f"{path}/{key} is gone"
            elif not (key in ("description", "summary") and isinstance(value, str)):
                yield from _differences(value, now[key], f"{path}/{key}")
    elif path.endswith("/parameters"):
        yield from _differences(*({each["name"]: each for each in side} for side in (then, now)), f"{path}/")
        known = {each["name"] for each in then}
        yield from (f"{path} needs {e['name']}" for e in now if e["required"] and e["name"] not in known)
    elif path.endswith(("/enum", "/required")) and isinstance(then, list):
        yield from (f"{path} lacks {value}" for value in then if value not in now)
    elif then != now:
        yield f"{path} was {then}, and is {now}"


def test_the_api_keeps_its_routes_and_fields(release, client):
    assert list(_differences(read(release, "openapi.json"), client.get("/api/v1/openapi.json").json())) == []


def test_a_baseline_still_covers_its_findings(release, world):
    scenario.lay_out(world.top, read(release, "files.json")["audited"])
    audit = ["audit", world.top / "audited", "--format", "json"]
    accepted = {finding["fingerprint"] for finding in read(release, "baseline.json")["findings"]}

    def found(*options):
        return {each["fingerprint"] for each in json.loads(run(world, *audit, *options).stdout)["findings"]}

    assert accepted <= found()
    assert accepted.isdisjoint(found("--baseline", release / "baseline.json"))
