"""Time the search page as a hub grows: python -m benchmarks.search [COUNT...]

It fills the hub that MEMORYHUB_HOME and MEMORYHUB_DATABASE_URL name, which must be empty, with the
texts of `benchmarks.fleet`. They go straight into the tables, so no file is written or scanned.
"""

import argparse
import random
import statistics
import time

from benchmarks.fleet import PARTS, notes
from memoryhub.cli.database import database

FILES = {"store/MEMORY.md": 10_000, "store/build.md": 3000, "workspace/AGENTS.md": 3000}
FILES["workspace/.digitorn.md"] = 3000
RARE = "- Use pnpm@9 for the zeppelin in QA; 認証は別\n"  # In five projects, whatever the fleet's size.
QUERIES = {
    "rare word": "zeppelin",
    "rare fragment": "pnpm@9",
    "rare, two letters": "qa",
    "rare, CJK": "認証",
    "absent": "xylophone",
    "in 1 file of 100": "4711",
    "common word": "billing",
    "common fragment": "igrat",
    "common, two letters": "in",
    "two common words": "cache gateway",
    "absent phrase of common words": '"the cache queue"',
}
RUNS = 40
MOST_MS = 5000  # A slow query gets fewer runs.


def add_projects(numbers: range) -> None:
    from django.db import connection, transaction

    from projects.index import search
    from projects.models import Checkout, Project, SearchText

    for start in numbers[::100]:
        with transaction.atomic():
            rows = []
            for number in range(start, min(start + 100, numbers.stop)):
                rng = random.Random(number)
                key = f"{rng.choice(PARTS)}-{number:05}"
                checkout = Checkout.objects.create(project=Project.objects.create(name=key), key=key)
                for name, size in FILES.items():
                    text = notes(rng, "Notes", size) + (RARE if number < 5 and size > 3000 else "")
                    row = SearchText(checkout=checkout, name=name, text=text, folded=search.indexed(text))
                    row.stretches = [[1, "injected", "It is in the prompt."]]
                    rows.append(row)
            SearchText.objects.bulk_create(rows)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # As autovacuum soon would.


def measure(count: int) -> None:
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(headers={"Host": "localhost"})
    user, _ = User.objects.get_or_create(username="bench", is_superuser=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    print(f"\n{count:,} projects on {connection.display_name}: median ms, p95 ms, queries")
    for label, query in QUERIES.items():
        with CaptureQueriesContext(connection) as captured:
            if (status := client.get("/search/", {"q": query}).status_code) != 200:
                raise SystemExit(f"The search for {query} answered {status}.")
        queries, times = len(captured), list[float]()
        while len(times) < RUNS and (len(times) < 5 or sum(times) < MOST_MS):
            started = time.perf_counter()
            client.get("/search/", {"q": query})
            times.append(1000 * (time.perf_counter() - started))
        median, p95 = statistics.median(times), statistics.quantiles(times, n=20, method="inclusive")[-1]
        print(f"{label:32}{median:8.1f}{p95:8.1f}{queries:4}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[100, 10_000])
    counts = sorted(parser.parse_args().counts)
    with database():
        from projects.models import Project

        if Project.objects.exists():
            parser.error("This hub has projects. Set MEMORYHUB_HOME to a new folder.")
        for before, count in zip([0, *counts], counts, strict=False):
            add_projects(range(before, count))
            measure(count)


if __name__ == "__main__":
    main()
