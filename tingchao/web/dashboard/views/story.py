"""One story: its developments on its curve, its first post, topics, alerts and lineage."""

from collections import Counter
from datetime import UTC, datetime
from functools import cached_property

from tingchao.reports import charts
from tingchao.storage.read import alerts, stories, story_lineage, stream, topics
from tingchao.storage.read.digest import story_digest
from tingchao.storage.read.queries import Selection
from tingchao.storage.read.scope_topics import topics_in
from tingchao.storage.store import Row
from tingchao.web.dashboard.site import Site
from tingchao.web.dashboard.views.alerts import ALERT_COLUMNS, every_alert, notable_first
from tingchao.web.dashboard.views.life import RANKED_POSTS, LifeView
from tingchao.web.dashboard.views.prevalence import curves_download
from tingchao.web.dashboard.views.view import POST_COLUMNS, Download
from tingchao.web.reading import found_story

_MILESTONES = 12
_ALERTS = 6
_TOPIC_COLUMNS = "id label field state first_at began_at posts posts_in_period authors muted summary keywords"


class StoryView(LifeView):
    template = "story"

    def __init__(
        self, site: Site, story_id: int, since: datetime | None, until: datetime | None, is_share: bool, is_smooth: bool
    ) -> None:
        super().__init__(site, story_id, since, until, is_share, is_smooth)
        self.story, self._own_alerts = self.subject, alerts.AlertFilter(story=self.subject["id"])
        self.charts = {"curve": self._marked_curve}
        self.downloads = {
            "curves": curves_download("story", lambda: (self._times, self._series, self._traffic)),
            "topics": Download(_TOPIC_COLUMNS, lambda: self.developments),
            "posts": Download(POST_COLUMNS, lambda: self._newest_posts(Selection(story=self.story["id"]))),
            "alerts": Download(ALERT_COLUMNS, lambda: every_alert(site, self._own_alerts, None)),
            "lineage": Download("at event story topic other cause", lambda: self._lineage),
        }

    @cached_property
    def developments(self) -> list[Row]:
        found = stories.developments(self.store, self.story)
        counted = topics_in(self.store, self._members, self.period, len(found)) if self.is_period_chosen else found
        counts = {topic["id"]: topic["posts"] for topic in counted}
        return [topic | {"posts_in_period": counts.get(topic["id"], 0)} for topic in found]

    @cached_property
    def topics(self) -> list[Row]:
        return sorted(self.developments, key=lambda topic: (-topic["posts_in_period"], topic["id"]))

    @cached_property
    def milestones(self) -> list[Row]:
        """The developments of the timeline: of too many, the first and the largest."""
        unmuted = [topic for topic in self.developments if not topic["muted"]] or self.developments
        later = sorted(unmuted[1:], key=lambda topic: -topic["posts"])[: _MILESTONES - 1]
        return [topic for position, topic in enumerate(unmuted) if position == 0 or topic in later]

    @cached_property
    def curves(self) -> dict[int, list[int]]:
        """Of each topic."""
        ids = [topic["id"] for topic in self.developments]
        return stream.curves(self.store, ids, self.timeline, self._steps)

    @cached_property
    def first_post(self) -> Row | None:
        return stories.first_post(self.store, self.story)

    @cached_property
    def posts(self) -> dict[str, list[Row]]:
        """By why they are shown."""
        words = self.story["weighted_keywords"]
        ranked = story_digest(self.store, self.story["topics"], words, self._scope, RANKED_POSTS)
        return self._distinct(typical=ranked.typical, shared=ranked.shared)

    @cached_property
    def alerts(self) -> list[Row]:
        return notable_first(self.site, self._own_alerts, None, _ALERTS)

    @cached_property
    def events(self) -> list[Row]:
        """The latest first, each with a `phrase`, its topic's `label`, and whether it `can_be_undone`."""
        own, lineage = self.story["id"], self._lineage
        known = {topic["id"]: topic for topic in self.developments}
        known |= topics.described(
            self.store, list({event["topic"] for event in lineage if event["topic"]} - set(known))
        )
        unmerged = {id for id, topic in known.items() if topic["id"] == id}
        edited = unmerged & {event["topic"] for event in lineage if event["cause"] == "analyst"}
        last_edits = {id: edits[-1] for id in edited if (edits := story_lineage.standing_edits(self.store, id))}
        joinings = (event for event in lineage if event["event"] == "joined" and event["story"] == own)
        brought = Counter(event["other"] for event in joinings if event["topic"] in unmerged)
        events = []
        for event in reversed(lineage):
            topic, phrase = event["topic"], "left" if event["topic"] and event["story"] != own else event["event"]
            # The joining of a story's only topic says as much as its merge. A merged topic is told of as its survivor.
            if phrase == "merged" and (event["other"] != own or brought[event["story"]] == 1):
                continue
            if phrase in ("joined", "left") and topic not in unmerged:
                continue
            if is_last := topic in last_edits and last_edits[topic].items() <= event.items():
                del last_edits[topic]
            label = known[topic]["label"] if topic in known else f"#{topic}"
            events.append(event | {"phrase": phrase, "label": label, "can_be_undone": is_last})
        return events

    def _find(self, asked_id: int) -> Row:
        return found_story(self.reader, asked_id, UTC)

    @cached_property
    def _lineage(self) -> list[Row]:
        return stories.lineage(self.store, self.story["id"])

    @property
    def _series(self) -> list[charts.Series]:
        whole = [sum(step) for step in zip(*self.curves.values(), strict=True)]
        return [charts.Series(self.story["id"], self.story["label"], whole)]

    def _marked_curve(self, canvas: charts.Canvas) -> charts.Chart:
        marks = [charts.Milestone(n, t["began_at"], t["id"], t["label"]) for n, t in enumerate(self.milestones, 1)]
        return charts.with_milestones(self._curve(canvas), self._times, marks, canvas)
