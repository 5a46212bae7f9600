"""No Grafana runs here, so its macros are expanded as the plugin does, and every query is run on a stored stream."""

import json
import re
import time
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import quote

import pytest

from rigs.clickhouse import Front
from stores import durable_at, run, settings_for, stored
from streams import START, in_order, posts, texts
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Edit, Merge, NameStory, Regroup
from tingchao.core.post import Reject
from tingchao.grafana import dashboards
from tingchao.grafana.rules import alert_rules
from tingchao.storage.database import open_database
from tingchao.storage.labels import Call, LabelStore, StoryCall
from tingchao.storage.outbox import Attempt, Outbox

MANUAL = (Path(__file__).parents[2] / "docs" / "sql.md").read_text(encoding="utf-8")
DOCUMENTED = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", MANUAL, re.MULTILINE))
BOARDS = {name: dashboards.dashboard(name) for name in dashboards.NAMES}
PANELS = {f"{name}/{p['title'].split(' · ')[0]}": p for name, board in BOARDS.items() for p in board["panels"]}
ANNOTATIONS = {f"{name}/{a['name'].split(' · ')[0]}": a for name, b in BOARDS.items() for a in b["annotations"]["list"]}
RULES = {rule["labels"]["kind"]: rule for rule in alert_rules()}
VARIABLES = {variable["name"]: variable for board in BOARDS.values() for variable in board["templating"]["list"]}
QUERIES = {
    **{name: panel["targets"][0]["rawSql"] for name, panel in PANELS.items()},
    **{f"annotation {name}": annotation["target"]["rawSql"] for name, annotation in ANNOTATIONS.items()},
    **{f"rule {name}": rule["data"][0]["model"]["rawSql"] for name, rule in RULES.items()},
    **{f"variable {name}": VARIABLES[name]["query"] for name in ("topic", "story")},
}

FIRST_CRAWL, SECOND_CRAWL = START + timedelta(hours=3), START + timedelta(hours=10)  # on the wall clock
WHOLE = START, datetime(2100, 1, 1, tzinfo=UTC)
NAME, STORY = "<b>茶</b>", "<i>整件事</i>"


def expanded(sql, since, until, topic, story=1, field=VARIABLES["field"]["query"]):
    ends = {
        "$__fromTime": f"toDateTime({int(since.timestamp())})",
        "$__toTime": f"toDateTime({int(until.timestamp())})",
    }
    sql = re.sub(r"\$__timeFilter\((\w+)\)", r"\1 >= $__fromTime AND \1 <= $__toTime", sql)
    sql = re.sub(r"\$__timeInterval\((\w+)\)", r"toStartOfInterval(toDateTime(\1), INTERVAL 900 second)", sql)
    chosen = {"topic": topic, "story": story, "field": field}
    variables = {f"${{{name}:percentencode}}": quote(str(value), safe="") for name, value in chosen.items()}
    for macro, value in (ends | variables).items():
        sql = sql.replace(macro, value)
    assert "$" not in sql
    return sql


class Stream:
    """Two crawls, hours apart. One topic is renamed, one muted, one merged away, and one put into another's story."""

    def __init__(self, place):
        tea = posts(texts("milk_tea", 60), start=400)
        tea = [replace(p, region=("北京", "上海", "北京")[n % 3], reposts=n, likes=1) for n, p in enumerate(tea)]
        early = in_order(posts(texts("zoo_cub", 40)), posts(texts("metro_flood", 40), start=20), posts(texts(None, 60)))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(time, "time", FIRST_CRAWL.timestamp)
            run(place, early, encoder="none")
            patch.setattr(time, "time", SECOND_CRAWL.timestamp)
            late = in_order(tea, posts(texts("football_final", 30), start=420))
            run(place, late, [Reject("crawl.csv", line, "no time", "?") for line in range(3)], encoder="none")
            topics = stored(place)["topics"]
            self.tea, self.zoo, self.metro, self.gulls = (
                next(topic["id"] for topic in topics if word in topic["label"])
                for word in ("茶", "熊猫", "地铁", "海鸥")
            )
            with durable_at(place, encoder="none") as durable:
                durable.run_command(Edit(TopicEdit(self.tea, name=NAME)))
                durable.run_command(Edit(TopicEdit(self.gulls, muted=True)))
                durable.run_command(Merge(self.zoo, self.metro))
                durable.run_command(Regroup(self.tea, self.metro))
                durable.run_command(NameStory(self.metro, STORY))
                LabelStore(durable.store).record(Call(self.metro, "unanswered", "new", "glm"))
                LabelStore(durable.store).record(StoryCall(self.metro, "refused", "new", "glm"))
                Outbox(durable.store).record("desk", ["a"], Attempt(FIRST_CRAWL, False, "HTTP 500"))
                Outbox(durable.store).record("desk", ["a", "b"], Attempt(SECOND_CRAWL, True, ""))
        self.posts, self.tables = early + late, stored(place)
        self.sizes = {topic["id"]: topic["posts"] for topic in self.tables["topics"]}
        self.database = None

    def ask(self, name, period=WHOLE, topic=None, **chosen):
        sql = expanded(QUERIES[name], *period, self.tea if topic is None else topic, **{"story": self.metro} | chosen)
        return self.database.rows(sql)

    def total(self, name, column="total", **choice):
        return sum(row[column] for row in self.ask(name, **choice))

    def firing(self, rule, at):
        query, _, threshold = RULES[rule]["data"]
        [above] = threshold["model"]["conditions"][0]["evaluator"]["params"]
        rows = self.ask(f"rule {rule}", (at - timedelta(seconds=query["relativeTimeRange"]["from"]), at))
        return [row for row in rows if row["value"] > above]


@pytest.fixture(scope="module")
def stream(tmp_path_factory, engine):
    """On a server, read with the grants that Compose gives to Grafana."""
    with Front(tmp_path_factory.mktemp("grafana"), engine) as front:
        made = Stream({"clickhouse": front.url})
        with open_database(settings_for({"clickhouse": front.url_for("grafana")})) as made.database:
            yield made


def shape(stream, name):
    """A letter for each column: time, string or number."""
    types = [row["type"] for row in stream.database.rows(f"DESCRIBE ({expanded(QUERIES[name], *WHOLE, 1)})")]
    kinds = {"t": r"DateTime.*", "s": "String", "n": r"U?Int\d+|Float\d+"}
    bare = [re.sub(r"^(LowCardinality\(|Nullable\()+|\)+$", "", type_) for type_ in types]
    return "".join(next((kind for kind in kinds if re.fullmatch(kinds[kind], type_)), "?") for type_ in bare)


def test_the_documented_views_have_the_documented_columns(stream):
    assert len(DOCUMENTED) >= 15
    for view, columns in DOCUMENTED.items():
        described = [row["name"] for row in stream.database.rows(f"DESCRIBE {view}")]
        assert [name for name in described if name not in ("commit", "position")] == re.findall(r"`(\w+)`", columns)


def test_the_documented_examples_run(stream):
    largest, shares = map(stream.database.rows, re.findall(r"```sql\n(.*?)```", MANUAL, re.DOTALL))
    sizes = stream.sizes
    assert [row["total"] for row in largest] == [sizes[stream.metro] + sizes[stream.tea], sizes[stream.gulls]]
    assert 0 < max(row["share"] for row in shares) <= 1


@pytest.mark.parametrize("name", QUERIES)
def test_a_query_reads_only_documented_views_and_copes_with_an_empty_range(stream, name):
    read = set(re.findall(r"(?:FROM|(?<!ARRAY )JOIN)\s+(\w+)", QUERIES[name]))
    read -= set(re.findall(r"WITH (\w+) AS \(", QUERIES[name]))
    assert read and read <= DOCUMENTED.keys()
    empty = stream.ask(name, (START - timedelta(days=9), START - timedelta(days=8)), topic="", story="")
    json.dumps(empty, default=str, allow_nan=False)


@pytest.mark.parametrize("name", PANELS)
def test_a_panel_gets_rows_of_the_shape_that_it_draws(stream, name):
    panel = PANELS[name]
    wanted = {"stat": "n+", "timeseries": "tn+|tsn", "barchart": "sn", "table": "[tsn]+"}[panel["type"]]
    assert re.fullmatch(wanted, shape(stream, name))
    rows = stream.ask(name, topic=stream.metro if "Lineage" in name else None)
    assert rows
    assert (panel["targets"][0]["format"] == 0) == (panel["type"] == "timeseries")
    if panel["type"] == "timeseries":
        assert [row["time"] for row in rows] == sorted(row["time"] for row in rows)
    for column in re.findall(r"__field\.labels\.(\w+)", json.dumps(panel)):
        assert column in rows[0]


def test_overview_adds_up(stream):
    unmuted = {topic: size for topic, size in stream.sizes.items() if topic != stream.gulls}
    assert stream.total("overview/Posts") == stream.total("overview/All posts", "posts") == len(stream.posts)
    assert stream.total("overview/In topics", "share") == pytest.approx(sum(stream.sizes.values()) / len(stream.posts))
    assert stream.total("overview/Stories") + 1 == len(stream.sizes) == stream.total("overview/New topics") - 1
    assert stream.total("overview/Leading stories") == sum(unmuted.values())
    board = [(row["story"], row["topic"], row["posts"]) for row in stream.ask("overview/Board")]
    assert board == [(str(stream.metro), "", sum(unmuted.values())), *(("", str(t), n) for t, n in unmuted.items())]
    assert [int(row["value"]) for row in stream.ask("variable topic")] == [*unmuted, stream.gulls]
    assert [int(row["value"]) for row in stream.ask("variable story")] == [stream.metro, stream.gulls]
    told = [message for message in stream.tables["messages"] if message["topic"] not in (None, stream.gulls)]
    assert len(stream.ask("overview/Alerts")) == len(stream.ask("annotation overview/Stories")) == len(told)
    assert stream.total("overview/Posts", period=(START, FIRST_CRAWL)) == 140


def test_overview_is_limited_to_the_chosen_fields(stream):
    own = stream.ask("story/Story")[0]["field"]
    for name in ("overview/Board", "overview/Leading stories", "overview/Alerts", "annotation overview/Stories"):
        assert stream.ask(name, field=f"{{sport,{own}}}") == stream.ask(name) != []
        assert stream.ask(name, field="sport") == stream.ask(name, field="it's \\") == []


def test_story_adds_up_and_a_merged_id_shows_its_survivor(stream):
    size = stream.sizes[stream.metro] + stream.sizes[stream.tea]
    assert stream.total("story/In the time range", "posts") == stream.total("story/Posts by topic") == size
    assert [int(row["topic"]) for row in stream.ask("story/Developments")] == [stream.metro, stream.tea]
    first = next(row["id"] for row in stream.tables["assignments"] if row["topic"] == stream.metro)
    assert [row["post"] for row in stream.ask("story/First post", period=(SECOND_CRAWL, WHOLE[1]))] == [first]
    for story in (stream.metro, stream.tea, stream.zoo):
        assert [row["label"] for row in stream.ask("story/Story", story=story)] == [STORY]
    assert stream.ask("story/Story", story="it's \\") == []


def test_topic_adds_up(stream):
    members = {row["id"] for row in stream.tables["assignments"] if row["topic"] == stream.tea}
    own = [post for post in stream.posts if post.id in members]
    [figures] = stream.ask("topic/In the time range")
    assert stream.ask("topic/Topic")[0]["label"] == NAME
    assert figures["posts"] == stream.total("topic/Posts", "posts") == len(own)
    assert figures["reposts"] == sum(post.reposts or 0 for post in own)  # a stray from the chatter has no counts
    regions = Counter(post.region for post in own if post.region)
    assert {row["region"]: row["total"] for row in stream.ask("topic/Regions")} == regions
    assert stream.ask("topic/Most shared posts")[0]["post"] == max(own, key=lambda post: post.reposts or 0).id
    assert "茶小屿" in [row["word"] for row in stream.ask("topic/Keywords")]
    traffic = {row["time"]: row["posts"] for row in stream.ask("overview/All posts")}
    shares = stream.ask("topic/Share of all posts")
    assert sum(row["share"] * traffic[row["time"]] for row in shares) == pytest.approx(len(own))
    assert shares[0]["share"] == 0


def test_a_merged_id_shows_its_survivor_and_any_other_text_nothing(stream):
    assert stream.total("topic/Posts", "posts", topic=stream.zoo) == stream.sizes[stream.metro] > 60
    assert len(stream.ask("annotation topic/Alerts", topic=stream.metro)) == 2
    assert stream.ask("topic/Topic", topic="it's \\") == []


def test_health_adds_up(stream):
    assert stream.total("health/Posts stored") == len(stream.posts)
    assert [(row["time"], row["posts"], row["rejects"]) for row in stream.ask("health/Intake")] == [
        (FIRST_CRAWL, 140, 0),
        (SECOND_CRAWL, 90, 3),
    ]
    assert stream.total("health/Records rejected") == stream.total("health/Why records were rejected", "records") == 3
    assert (
        stream.total("health/Since a post was stored", "seconds", period=(START, FIRST_CRAWL + timedelta(hours=2)))
        == 7200
    )
    behind = stream.ask("health/Stream behind the wall clock")[0]["behind"]
    assert behind == (FIRST_CRAWL - stream.posts[139].created_at).total_seconds()
    [unplaced] = stream.database.rows("SELECT max(unplaced) AS total FROM stream_health")
    early, late = (row["share"] for row in stream.ask("health/Unplaced on arrival"))
    assert 140 * early + 90 * late == pytest.approx(unplaced["total"]) and early > late
    assert stream.total("health/Failed deliveries") == 1
    assert stream.total("health/Calls to the LLM", "calls") == 2
    assert stream.ask("health/Channels") == [{"channel": "desk", "sent": 2, "failed": 1, "last_error": "HTTP 500"}]


@pytest.mark.parametrize("name", ANNOTATIONS)
def test_annotations_have_a_time_text_and_tags_and_no_markup(stream, name):
    rows = stream.ask(f"annotation {name}")
    assert list(rows[0]) == ["time", "text", "tags"]
    assert shape(stream, f"annotation {name}") == "tss"
    assert not any("<" in row["text"] for row in rows)


def test_a_late_crawl_fires_for_its_own_unmuted_topics_and_then_clears(stream):
    assert shape(stream, "rule emerging") == "ssn"
    [row] = stream.firing("emerging", SECOND_CRAWL + timedelta(minutes=1))
    assert (row["topic"], row["name"]) == (str(stream.tea), NAME)
    assert set(re.findall(r"\.Labels\.(\w+)", RULES["emerging"]["annotations"]["summary"])) <= row.keys()
    assert stream.firing("emerging", SECOND_CRAWL + timedelta(minutes=16)) == []


def test_a_stream_stalls_an_hour_after_its_last_stored_post(stream):
    assert shape(stream, "rule stalled") == "n"
    assert stream.firing("stalled", SECOND_CRAWL + timedelta(minutes=59)) == []
    assert stream.firing("stalled", SECOND_CRAWL + timedelta(minutes=61)) == [{"value": 61}]
