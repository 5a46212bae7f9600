"""Stories on the board and in the briefing, over stored rows whose fields are known."""

import re
from dataclasses import replace
from datetime import timedelta

import pytest

from stores import commit, database_at, post, settings_for
from streams import DAY, START
from tingchao.core.changes import LineageEvent, StoryDescription, StoryEvent, TopicDescription, TopicEdit
from tingchao.reports.briefing import prepare_briefing
from tingchao.reports.documents.files import rendered
from tingchao.reports.documents.markdown import as_markdown
from tingchao.storage.lease import take_lease
from tingchao.storage.read import stories
from tingchao.storage.read.board import leading_stories
from tingchao.storage.read.periods import Period
from tingchao.storage.write.writer import StreamState, Writer
from tingchao.web.dashboard.views.past_board import as_they_stood

# A topic's field, its posts, and the minute of its first. Topics 1, 2 and 3 are one story, and 3 is muted.
TOPICS = {1: ("business", 3, -100 * DAY), 2: ("business", 40, 0), 3: ("business", 30, 0), 4: ("business", 5, 70)}
TOPICS |= {10 + n: ("entertainment", 30 - n, 0) for n in range(11)}
TOPICS |= {30: ("sport", 6, 0), 31: ("sport", 9, 70), 32: ("sport", 4, 0), 33: ("sport", 3, 0), 40: ("other", 12, 0)}
TWO_HOURS = Period.ending(START + timedelta(hours=2), START)


@pytest.fixture
def store(place, request):
    """Topic 4 joined the story too, and its authors are among those of topic 2."""
    arrivals = [
        (
            replace(post(f"{topic}-{n}", f"{2 if topic == 4 else topic}-{n}", minute=start + n), text=f"文{topic}-{n}"),
            topic,
        )
        for topic, (_, size, start) in TOPICS.items()
        for n in range(size)
    ]
    arrivals.append((post("stray", "路人", minute=-DAY), 31))
    stored = replace(commit(arrivals), stream_state=StreamState(clock=TWO_HOURS.until))
    changes = stored.changes
    for topic, (field, _, start) in TOPICS.items():
        born = START.timestamp() + 60 * start
        changes.topics[topic] = TopicDescription(topic, f"话题{topic}", [], "steady", born, [], f"概述{topic}", field)
        changes.lineage.append(LineageEvent(born, "born", topic))
        is_part = 1 < topic < 10
        changes.story_lineage.append(StoryEvent(born, "joined" if is_part else "born", 1 if is_part else topic, topic))
    changes.topics[3] = replace(changes.topics[3], state="rising")
    changes.topics[4] = replace(changes.topics[4], state=getattr(request, "param", "steady"))
    changes.stories[1] = StoryDescription(1, "整件事", ["词"], "一句话。", "business")
    changes.edits.append(TopicEdit(3, muted=True))
    with database_at(place) as database:
        with take_lease(database) as lease:
            Writer(database, lease).commit(stored)
        yield database


def test_story_is_ranked_by_its_unmuted_topics_and_counts_an_author_once(store):
    board = leading_stories(store, TWO_HOURS, 3600, 2)
    story, _ = board.stories
    assert [story[key] for key in ("label", "summary", "state", "posts", "authors")] == [
        "整件事",
        "一句话。",
        "steady",
        45,
        40,
    ]
    assert [(topic["id"], topic["posts"]) for topic in story["topics"]] == [(2, 40), (4, 5)]
    assert (story["rank"], story["earlier_rank"], story["recent_posts"]) == (1, 1, 5)
    assert (board.wanted, board.active, board.placed) == (17, 17, 45 + 275 + 22 + 12)


@pytest.mark.parametrize("store", ["emerging"], indirect=True)
def test_story_that_gains_a_topic_is_rising_and_not_new(store):
    assert leading_stories(store, TWO_HOURS, 3600, 1).stories[0]["state"] == "rising"


def test_ranks_are_among_the_chosen_fields_and_the_totals_are_not(store):
    board, none = (leading_stories(store, TWO_HOURS, 3600, 3, [field]) for field in ("sport", "society"))
    assert [(s["id"], s["rank"], s["earlier_rank"]) for s in board.stories] == [(31, 1, None), (30, 2, 1), (32, 3, 2)]
    assert (board.wanted, board.active, none.stories, none.active) == (4, 17, [], 17)


def test_past_board_has_no_name_that_may_tell_of_a_later_topic(store):
    def leader_at(minute):
        period = Period.ending(START + timedelta(minutes=minute), START)
        story = as_they_stood(store, leading_stories(store, period, 600, 1).stories, period.until)[0]
        return story["label"], story["summary"], story["posts"]

    assert [leader_at(60), leader_at(120)] == [("话题2", "概述2", 40), ("整件事", "一句话。", 45)]


def test_stray_early_post_does_not_date_a_development(store):
    (development,) = stories.developments(store, stories.by_id(store, 31))
    assert (development["first_post"], development["began_at"]) == ("stray", START + timedelta(minutes=70))


def test_briefing_quotes_a_storys_first_post_from_any_topic_and_any_time(store, place):
    text = as_markdown(prepare_briefing(store, TWO_HOURS, settings_for(place)).document())
    lead = text.partition("### 1. ")[2].partition("### 2. ")[0]
    assert lead.startswith("整件事\n\n一句话。") and "话题：话题2 (40) · 话题4 (5)\n" in lead
    assert "**首发** 2025-11-22 09:00 1-0：文1-0" in lead and "**代表** 03-02 " in lead


@pytest.mark.parametrize("form", ["md", "html", "txt"])
def test_one_field_does_not_crowd_the_others_out_of_the_briefing(store, place, form):
    def named(*fields):
        briefing = prepare_briefing(store, TWO_HOURS, settings_for(place), fields)
        text = briefing.message() if form == "txt" else rendered(briefing.document(), form).decode()
        top, _, rest = re.sub("(?s)<figure.*?</figure>", "", text).partition("各领域的其他热点")
        return [
            list(dict.fromkeys(re.findall(r"话题(\d\d)\b", part))) for part in (top, rest.partition("其他新事件")[0])
        ]

    assert named() == [[str(topic) for topic in range(10, 19)], ["31", "30", "32"]]
    assert named("sport", "other") == [["40", "31", "30", "32", "33"], []]
