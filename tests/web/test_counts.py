"""Every count on every screen and in every download equals the export's, whatever an analyst has done."""

import csv
import io
import json
import re
from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import quote, unquote

import pytest
from playwright.sync_api import expect

from commands import json_lines, tingchao
from rigs.dashboard import visiting
from rigs.processes import Server
from stores import run
from streams import in_order, posts, texts
from tingchao.core.post import Reject

WORD, SINCE, UNTIL = "云澜", "2026-03-02T09:30", "2026-03-02T10:20"
STREAM = [
    replace(post, author=f"作者{n % 47}", region=f"地区{n % 17}", reposts=n % 5, likes=n % 3)
    for n, post in enumerate(
        in_order(
            posts(texts("metro_flood", 60), every=2),
            posts(texts("zoo_cub", 40), start=20, every=2),
            posts(texts("milk_tea", 30), start=35),
            posts(["#西市停电#云澜抢修中"] * 9 + ["#南湖封路#请绕道"] * 7, start=40),
            posts(["云澜的天真蓝", "午饭吃什么", "今天好困"], start=50),
        )
    )
]


class Truth:
    """Counted from the exported posts alone."""

    def __init__(self, directory):
        def export(*what):
            return tingchao("export", *what, "--data", directory)

        self.topics = {topic["id"]: topic for topic in json_lines(export("topics"))}
        self.alerts, self.rejects = json_lines(export("alerts")), json_lines(export("rejects"))
        self.posts = list(csv.DictReader(io.StringIO(export("posts", "--format", "csv").stdout.lstrip("\ufeff"))))
        for post in self.posts:
            post["story"] = self.topics[int(post["topic"])]["story"] if post["topic"] else None
            post["is_shown"] = bool(post["topic"]) and not self.topics[int(post["topic"])]["muted"]

    def of(self, key, value, among=None):
        return [post for post in (self.posts if among is None else among) if str(post[key]) == str(value)]

    def between(self, since, until):
        return [post for post in self.posts if since <= post["created_at"].replace(" ", "T") < until]


def authors(found):
    return len({post["author"] for post in found})


def tones(found):
    return sum(post["tone"] == "negative" for post in found), sum(bool(post["tone"]) for post in found)


def peak(found):
    times = [datetime.fromisoformat(post["created_at"]) for post in found]
    starts = {time.replace(minute=time.minute // 5 * 5, second=0) for time in times}
    return max(sum(start <= time < start + timedelta(hours=1) for time in times) for start in starts)


def numbers(texts):
    return [int(number.replace(",", "")) for text in texts for number in re.findall(r"\d[\d,]*", text)]


def total(rows, column="posts"):
    return sum(int(row[column]) for row in rows)


class Tour:
    def __init__(self, visitor, server, truth):
        self.visitor, self.server, self.truth, self.file_names = visitor, server, truth, []
        self.shown = [post for post in truth.posts if post["is_shown"]]

    def open(self, address):
        self.visitor.open(address)
        self.unchecked = {link.split("download=")[1].split("&")[0] for link in self.links(".extras a[download]")}

    def links(self, selector):
        return self.visitor.page.locator(selector).evaluate_all("(links) => links.map((link) => link.href)")

    def ids(self, selector):
        return [int(link.rpartition("/")[2]) for link in self.links(selector)]

    def numbers(self, selector):
        return numbers(self.visitor.texts(selector))

    def figure(self, name):
        return numbers([self.visitor.page.locator(f"dl div:has(> dt:text-is('{name}')) > dd").first.text_content()])[0]

    def drawn(self, chart):
        return [sum(filter(None, trace["y"])) for trace in self.visitor.traces(chart) if trace.get("name")]

    def download(self, name):
        (link,) = self.links(f".extras a[href*='download={name}&format=csv']")
        response = self.server.http.get(link).raise_for_status()
        self.unchecked.discard(name)
        self.file_names.append(unquote(response.headers["content-disposition"]))
        return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"))))

    def check_posts(self, found):
        columns = ("id", "topic", "label", "tone", "author")
        listed = [sorted([post[name] for name in columns] for post in each) for each in (self.download("posts"), found)]
        assert listed[0] == listed[1]

    def check_figures(self, found):
        assert self.numbers("#total dd")[0] == len(found)
        negative, judged = tones(found)
        assert self.numbers("#negative > *") == [judged, round(100 * negative / judged)]
        assert self.numbers("dt:has-text('Busiest hour')") == [peak(found)]
        assert self.drawn("curve")[0] == len(found)
        expect(self.visitor.page.locator("#viewpoints")).not_to_contain_text("Working it out")
        assert "could not be loaded" not in self.visitor.texts("#viewpoints")[0]

    def board(self, address, among):
        self.open(address)
        shown, ids = [post for post in among if post["is_shown"]], self.ids(".board .name a")
        stories = [self.truth.of("story", story, shown) for story in ids]
        assert set(ids) == {post["story"] for post in shown}
        assert self.numbers("td.posts") == list(map(len, stories)) == self.drawn_by_story(ids)
        assert self.numbers("td.authors") == list(map(authors, stories))
        assert self.numbers(".board .tone")[1::2] == [tones(story)[1] for story in stories]
        assert self.numbers(".with-curve dd")[0] == len(among)
        assert (self.figure("Active stories"), self.figure("In a topic")) == (
            len(ids),
            round(100 * len(shown) / len(among)),
        )
        rows = [
            [int(row[name]) for name in ("posts", "authors", "negative", "with_tone")] for row in self.download("board")
        ]
        assert rows == [[len(story), authors(story), *tones(story)] for story in stories]
        assert {r["id"]: int(r["posts"]) for r in self.download("topics")} == Counter(post["topic"] for post in shown)
        assert total(self.download("curves")) == len(shown)
        alerted = [row["topic"] for row in self.download("alerts")]
        assert len(alerted) == len(self.visitor.texts("#feed li")) > 0
        assert not {str(id) for id, topic in self.truth.topics.items() if topic["muted"]}.intersection(alerted)
        assert not self.unchecked

    def drawn_by_story(self, ids):
        bands = {trace["meta"][0]: sum(trace["y"]) for trace in self.visitor.traces("river") if "meta" in trace}
        return [bands[story] for story in ids]

    def life(self, kind, subject, query, among):
        found = self.truth.of(kind, subject, among)
        self.open(f"/{'stories' if kind == 'story' else 'topics'}/{subject}?{query}")
        self.check_figures(found)
        self.check_posts(found)
        assert (self.figure("Authors"), self.figure("Reposts")) == (authors(found), total(found, "reposts"))
        assert total(self.download("curves")) == len(found)
        if kind == "story":
            sizes = Counter(int(post["topic"]) for post in found)
            assert (
                dict(zip(self.ids("#topics .entry a"), self.numbers("#topics .entry > .quiet"), strict=True)) == sizes
            )
            assert {int(row["id"]): int(row["posts_in_period"]) for row in self.download("topics")} == sizes
            raised = {alert["id"] for alert in self.truth.alerts if alert["story"] == subject}
            assert raised <= {row["id"] for row in self.download("alerts")}
            assert self.unchecked == {"lineage"}
            return
        for name, column in (("regions", "region"), ("authors", "author")):
            counts = Counter(post[column] for post in found)
            assert {row[column]: int(row["posts"]) for row in self.download(name)} == counts
            shown = self.visitor.traces(name)[0]["x"] if name == "regions" else self.visitor.texts("#authors tbody tr")
            assert self.numbers(f"#{name} header small") == [len(shown), len(counts)] * (len(shown) < len(counts))
        assert self.unchecked == {"keywords", "lineage"}

    def explore(self):
        self.open("/explore?hours=6")
        sizes = Counter(int(post["topic"]) for post in self.shown)
        assert dict(zip(self.ids("#mapped a"), self.numbers("#mapped small"), strict=True)) == sizes
        assert {int(row["id"]): int(row["posts"]) for row in self.download("topics")} == sizes
        assert self.drawn("comparison") == sorted(sizes.values(), reverse=True)[:4]
        assert total(self.download("curves")) == sum(self.drawn("comparison"))
        bars = self.visitor.traces("tree")[1]
        stories = {story: int(text) for story, text in zip(bars["meta"], bars["text"], strict=True) if story}
        assert stories == Counter(post["story"] for post in self.shown)
        assert not self.unchecked

    def searches(self):
        found = [post for post in self.truth.posts if WORD in post["text"]]
        self.open(f"/search?q={WORD}&by=posts")
        self.check_figures(found)
        self.check_posts(found)
        assert self.numbers("#tone-negative") == [tones(found)[0]]
        self.open(f"/search?q={WORD}")
        sizes = [len(self.truth.of("topic", topic)) for topic in self.ids("#results .entry > div > a")]
        assert [numbers([text])[0] for text in self.visitor.texts("#results .entry > .quiet")] == sizes != []
        assert [int(row["posts"]) for row in self.download("topics")] == sizes
        self.open(f"/watch?name={quote(WORD)}")
        found += [post for post in self.truth.posts if "雲瀾" in post["text"]]  # a watch takes either script
        self.check_figures(found)
        assert total(self.download("curves")) == len(found)

    def alerts(self):
        self.open("/alerts")
        rows = self.download("alerts")
        assert {alert["id"] for alert in self.truth.alerts} <= {row["id"] for row in rows}
        assert len(self.visitor.texts("#history li")) == len(rows)
        muted = [
            row
            for row in rows
            if any(post["story"] == int(row["story"]) and not post["is_shown"] for post in self.truth.posts)
        ]
        assert len(self.visitor.texts("#history .chip:text-is('Muted')")) == len(muted)
        self.open(f"/alerts/{rows[-1]['id']}")
        (topic,) = self.ids("a:text-is('Open the topic')")
        assert self.numbers("p:has-text('By now')") == [len(self.truth.of("topic", topic))]
        self.open("/rejects")
        assert len(self.download("rejects")) == len(self.visitor.texts(".reject")) == len(self.truth.rejects) == 1

    def go(self, subjects):
        self.board("/?hours=6", self.truth.posts)
        assert (self.figure("Posts stored"), self.figure("Rejected")) == (len(self.truth.posts), 1)
        self.board(f"/?hours=6&at={UNTIL}", self.truth.between("", UNTIL))
        for topic in subjects:
            for kind, subject in (("topic", topic), ("story", self.truth.topics[topic]["story"])):
                self.life(kind, subject, "", self.truth.posts)
                self.life(kind, subject, f"since={SINCE}&until={UNTIL}", self.truth.between(SINCE, UNTIL))
        self.explore()
        self.searches()
        self.alerts()
        assert len(set(self.file_names)) == len(self.file_names)


@pytest.fixture
def server(browser, tmp_path):
    run(tmp_path / "data", STREAM, [Reject("a.csv", 2, "no time", "没有时间")])
    with Server("--data", tmp_path / "data", TINGCHAO_LANGUAGE="en") as started:
        started.become().http.post("/api/watches", json={"required": WORD, "name": WORD}).raise_for_status()
        yield started
        assert "Traceback" not in started.log


def test_every_count_is_the_exports_after_a_rename_a_merge_its_undoing_and_a_mute(browser, server, tmp_path):
    flood, zoo, tea = (topic["id"] for topic in server.get("/api/topics")[:3])
    with visiting(browser, server) as visitor:

        def tour(*subjects):
            truth = Truth(tmp_path / "data")
            Tour(visitor, server, truth).go(subjects)
            return json.dumps([(post["id"], post["topic"], post["story"], post["label"]) for post in truth.posts])

        visitor.open(f"/topics/{flood}")
        visitor.press("Rename")
        visitor.page.locator("#rename-dialog input").fill("地铁进水")
        visitor.press("Save")
        renamed = tour(flood)
        visitor.open(f"/topics/{zoo}")
        visitor.press("Merge")
        visitor.page.locator("#merge-dialog input").fill(str(tea))
        visitor.page.locator("#merge-into").select_option(str(tea))
        visitor.press("Merge them")
        assert tour(tea) != renamed
        visitor.open(f"/topics/{tea}")
        visitor.press("Undo the merge")
        assert tour(zoo, tea) == renamed
        visitor.open(f"/topics/{flood}")
        visitor.press("Mute")
        assert tour(flood) == renamed
