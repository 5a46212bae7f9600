"""The time that each view spends in its queries, with 100,000 invented posts stored and with a million.

    python benchmarks/dashboard.py

Both streams bring 100,000 posts a day. A page comes first, and then its charts. Times are medians of seven.
"""

import argparse
import re
import tempfile
import threading
import time

import numpy as np
from fastapi import FastAPI
from fastapi.testclient import TestClient

from invented_store import fill
from measure import print_table
from stores import database_at, settings_for
from tingchao.reports.matching import Matcher
from tingchao.storage.lease import take_lease
from tingchao.storage.write.writer import Writer
from tingchao.stream.live.service import LiveTracker
from tingchao.web.dashboard.routes import dashboard_routes
from tingchao.web.dashboard.site import Site

SIZES = 100_000, 1_000_000
RATE = 100_000 / 86_400


class TimedStore:
    def __init__(self, store):
        self._store, self.seconds = store, 0.0

    def __getattr__(self, name):
        return getattr(self._store, name)

    def rows(self, query, /, **parameters):
        started = time.perf_counter()
        rows = self._store.rows(query, **parameters)
        self.seconds += time.perf_counter() - started
        return rows

    def stream(self, query, /, **parameters):
        return iter(self.rows(query, **parameters))


def addresses(store):
    query = "SELECT id, keywords FROM topics WHERE last_bucket >= '2026-08-19 23:00:00' ORDER BY posts DESC LIMIT 1"
    (topic,) = store.rows(query)
    return {
        "Now": "/?",
        "Now, 24 hours": "/?hours=24",
        "A past board": "/?at=2026-08-20T02:00",
        "The largest live topic": f"/topics/{topic['id']}?",
        "Explore": "/explore?",
        "Search topics by words": f"/search?q={topic['keywords'][0]}",
        "Search topics by meaning": f"/search?q={topic['keywords'][0]}&by=meaning",
        "Search posts, a rare word": f"/search?q={topic['keywords'][0]}&by=posts",
        "Search posts, a common word": "/search?q=中国&by=posts",
        "Alerts": "/alerts?",
        "One alert": f"/alerts/emerging-{topic['id']}?",
        "Trying a watch": f"/watches?words={topic['keywords'][0]}&trial=24",
    }


def milliseconds(client, store, address):
    store.seconds = 0
    page = client.get(address).raise_for_status().text
    for_page = store.seconds
    if charts := re.findall(r'id="chart-([a-z]+)"', page):
        client.get(address + "".join(f"&draw={chart}:800" for chart in charts)).raise_for_status()
    return 1000 * for_page, 1000 * store.seconds


def costs(posts):
    with tempfile.TemporaryDirectory() as folder, database_at(folder) as database:
        with take_lease(database) as lease:
            fill(Writer(database, lease), posts, RATE)
        while database.rows("SELECT 1 FROM system.merges"):
            time.sleep(1)
        store, settings, app = TimedStore(database), settings_for(folder), FastAPI()
        app.include_router(
            dashboard_routes(
                Site(store, settings, LiveTracker(database, settings, "", threading.Event()), Matcher(store, settings))
            )
        )
        client = TestClient(app)
        return {
            view: np.median([milliseconds(client, store, address) for _ in range(7)], axis=0)
            for view, address in addresses(database).items()
        }


def main():
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args()
    small, large = map(costs, SIZES)
    rows = [
        [view, *("{:.0f}, {:.0f}".format(*ms[view]) for ms in (small, large)), f"{large[view][1] / small[view][1]:.1f}"]
        for view in small
    ]
    print_table(["", "100,000 posts: page, with charts", "A million", "Ratio"], rows)


if __name__ == "__main__":
    main()
