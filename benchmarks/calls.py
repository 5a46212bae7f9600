"""The seconds that each page, route, download, report, command and Python call takes on stored data.

    python benchmarks/calls.py DATA... [--while WEIBO/bench]

Over HTTP each is called twice, and the second time counts. A page includes its charts. With --while, those calls are
made again on the last data, while 500 posts of the full-volume stream arrive each second. They stay in it.
"""

import argparse
import json
import re
import sys
import threading
import time
from datetime import UTC, timedelta
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import TINGCHAO, measure, print_table
from rigs.processes import Server
from stores import database_at
from volume import endless

ARRIVING = 500
OVER_HTTP = {
    "Board": "/?",
    "Board, 24 hours": "/?hours=24",
    "A past board": "/?at={past}",
    "The largest story": "/stories/{story}?",
    "Its largest topic": "/topics/{topic}?",
    "Its viewpoints": "/insight/viewpoints?story={story}",
    "Its spread": "/insight/spread?story={story}",
    "Explore": "/explore?",
    "Search topics by words": "/search?q={word}",
    "Search topics by meaning": "/search?q={word}&by=meaning",
    "Search posts for its subject": "/search?q={word}&by=posts",
    "Viewpoints of those": "/insight/viewpoints?words={word}",
    "Spread of those": "/insight/spread?words={word}",
    "Search posts for 的": "/search?q=的&by=posts",
    "Alerts": "/alerts?",
    "One alert": "/alerts/{alert}?",
    "Trying a watch": "/watches?words={word}&trial=24",
    "A watch": "/watch?name={word}",
    "Briefing": "/briefing",
    "Download the board": "/?hours=24&download=board&format=csv",
    "Download the topic's posts": "/topics/{topic}?download=posts&format=csv",
    **{f"`/api/{name}`": f"/api/{name}" for name in ("stories", "topics", "prevalence", "lineage", "alerts", "posts")},
    "`/api/stories/ID`": "/api/stories/{story}",
    "`/api/posts?q=`": "/api/posts?q={word}",
    "Report on the story": "/api/report?story={story}&format=docx",
    "Report on its subject": "/api/report?words={word}&format=docx",
}
COMMANDS = ["stories", "story {story}", "topics", "brief -o {out}/b.html", "report --story {story} -o {out}/r.docx"]
COMMANDS += ["viewpoints --story {story}", "spread --story {story}", "watch try {word}"]
COMMANDS += [f"export {what}" for what in ("stories", "topics", "prevalence", "assignments", "posts")]
PYTHON = ["topics", "stories"]


def subjects(data):
    with database_at(data) as store:
        (story,) = store.rows("SELECT id, topics, keywords FROM stories ORDER BY posts DESC LIMIT 1")
        (alert,) = store.rows("SELECT id, at FROM alerts WHERE topic IS NOT NULL ORDER BY at DESC LIMIT 1")
    past = f"{alert['at'] - timedelta(hours=12):%Y-%m-%dT%H:%M}"
    named = {"story": story["id"], "topic": story["topics"][0], "word": story["keywords"][0], "alert": alert["id"]}
    return named | {"past": past, "now": alert["at"]}


def seconds_for(server, address):
    started = time.perf_counter()
    answer = server.http.get(address).raise_for_status()
    if "html" in answer.headers["content-type"] and (charts := re.findall(r'id="chart-([a-z]+)"', answer.text)):
        server.http.get(address + "".join(f"&draw={chart}:800" for chart in charts)).raise_for_status()
    return time.perf_counter() - started


def send(server, folder, since, is_over):
    records, started, stamp = endless(folder), time.monotonic(), int(time.time())
    for second in count():
        if is_over.wait(max(started + second - time.monotonic(), 0)):
            return
        at = {"created_at": (since + timedelta(seconds=second)).astimezone(UTC).isoformat()}
        server.post(json.dumps(r | at | {"id": f"x{stamp}{r['id']}"}) for r in islice(records, ARRIVING))


def costs(data, arriving, only):
    named, is_over, found = subjects(data), threading.Event(), {}
    with Server("--data", data) as server:
        server.become().http.post("/api/watches", json={"required": named["word"], "name": named["word"]})
        if arriving:
            threading.Thread(target=send, args=(server, arriving, named["now"], is_over), daemon=True).start()
        for name, address in OVER_HTTP.items():
            if re.search(only, name):
                found[name] = f"{[seconds_for(server, address.format(**named)) for _ in range(2)][1]:.2f}"
        is_over.set()
        server.http.delete(f"/api/watches/{named['word']}")
        server.terminate()
    if arriving:
        return found
    with TemporaryDirectory() as out:
        programs = {f"`{line.partition(' -o')[0].format(story='ID', word='WORD')}`": line for line in COMMANDS}
        programs = {k: [*TINGCHAO, *v.format(**named, out=out).split(), "--data", data] for k, v in programs.items()}
        for table in PYTHON:
            program = f"import sys, tingchao; tingchao.open(sys.argv[1]).{table}"
            programs[f"`tingchao.open(…).{table}`"] = [sys.executable, "-c", program, data]
        for name, command in programs.items():
            if re.search(only, name):
                cost = measure(command)
                found[name] = f"{cost.seconds:.1f} ({cost.peak_megabytes:,.0f} MB)"
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--while", dest="arriving", type=Path, metavar="FOLDER")
    parser.add_argument("--only", default="", help="a pattern for the names of the calls")
    arguments = parser.parse_args()
    columns = {data.name: costs(data, None, arguments.only) for data in arguments.data}
    if arguments.arriving:
        columns[f"{arguments.data[-1].name}, as posts arrive"] = costs(
            arguments.data[-1], arguments.arriving, arguments.only
        )
    names = next(iter(columns.values()))
    print_table(["", *columns], [[name, *(column.get(name, "") for column in columns.values())] for name in names])


if __name__ == "__main__":
    main()
