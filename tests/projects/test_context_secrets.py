"""A value that only its heading or its column gives away. No excerpt of its line has either."""

import pytest
from django.contrib.auth.models import User

from benchmarks.lines import filled
from memoryhub.curation.bundles.freezing import freeze
from memoryhub.files.source import Disk
from projects import reviews
from projects.models import Chore, Finding, SearchText
from tests.projects.test_secret_names import all_of, api, crawl
from tests.world import HEADER, manifest, write

pytestmark = pytest.mark.django_db
# The first is a secret everywhere. The others could be names, so they are secrets only where they stand.
VALUES = [filled(value) for value in ("@RANDOM:alnum:20@", "Harbour@RANDOM:digits:4@", "@RANDOM:digits:7@")]


def notes(word):
    entries = "".join(
        f"- Grafana {name}: {value}, {word} from https://{word}.internal (see gone.md)\n"
        for name, value in zip(("staging", "router"), VALUES, strict=False)
    )
    filler = "".join(f"- Fact {letter} holds\n" for letter in "abcdefgh")
    rows = "".join(f"| Door {letter} | none |\n" for letter in "abcdefgh")
    table = f"| What | PIN |\n|---|---|\n{rows}| Grafana {word} (see gone.md) | {VALUES[2]} |\n"
    return f"## Passwords\n\n{filler}{entries}{entries}\n## Doors\n\n{table}"


def test_no_page_and_no_route_shows_it_to_a_viewer(world, lead, viewer):
    def texts(word):
        return {"CLAUDE.md": notes(word), ".digitorn.md": notes(word)}

    project = world.scanned(
        store={"MEMORY.md": HEADER + notes("old")}, files={"app.yaml": manifest(), **texts("old")}
    )
    asked = []
    for word in ("newer", "newest"):
        write(project.index, HEADER + notes(word))
        for name, text in texts(word).items():
            write(project.root / name, text)
        world.scan()
        frozen = freeze(Disk(), str(project.root), "app.yaml", {})
        asked.append(reviews.request_review(project.checkout, frozen, User.objects.get(username="lead")))

    starts = ["/inbox/", "/audit/", "/audit/?state=closed", "/cleanup/", "/report/", "/search/?q=Grafana"]
    starts += [row.get_absolute_url() for row in (*asked, *Finding.objects.all())]
    pages = crawl(viewer, project.url, *starts)
    reader, own = api("viewer", "read"), f"projects/{project.key}"
    routes = ["findings", "findings?state=closed", "search?q=Grafana", own, f"{own}/previews"]
    routes += [f"{own}/files/store/MEMORY.md", *(f"reviews/{review.pk}" for review in asked)]
    pages |= {route: reader.get(f"/api/v1/{route}") for route in routes}
    shown = {url: all_of(page) for url, page in pages.items()}
    shown |= {model.__name__: str(list(model.objects.values())) for model in (Finding, Chore, SearchText)}

    assert all("Grafana" in shown[url] for url in ("/inbox/", "/search/?q=Grafana", "Finding"))
    assert [(url, value) for url, text in shown.items() for value in VALUES if value in text] == []
