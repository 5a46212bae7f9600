"""A Tracker and its storage, kept in step: nothing is published without the log entries that produced it."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial

from tingchao.core.batch import Batch
from tingchao.core.changes import Changes
from tingchao.core.entries import Command, Describe, Erase, Gains, Relink, SubjectHits, Tick
from tingchao.core.packing import pack, unpack
from tingchao.core.post import Post, Reject
from tingchao.core.settings import Settings
from tingchao.ingest.duplicates import Deduplicated, deduplicate
from tingchao.ingest.files import read_words
from tingchao.models.annotators import Annotator, WatchRelevance, annotate, standard_annotators
from tingchao.models.emotion.judging import load_classifier
from tingchao.models.encoders import Encoder
from tingchao.models.relevance import Relevance
from tingchao.reports.matching import Matcher
from tingchao.storage.backfills import due_backfills, finish_backfill
from tingchao.storage.erasure.forgetting import forget
from tingchao.storage.erasure.screening import screen_posts, screen_rejects
from tingchao.storage.erasure.tombstones import Tombstones
from tingchao.storage.migrations import MIGRATIONS
from tingchao.storage.migrations.upgrade import upgraded_state
from tingchao.storage.write.checkpoints import store_checkpoint
from tingchao.storage.write.placements import Recount
from tingchao.storage.write.writer import Commit, KeyedPositions, StreamState, Writer
from tingchao.stream.anchoring import anchored
from tingchao.stream.annotating import Annotating
from tingchao.stream.backfill import judged_pages
from tingchao.stream.commands import completed, following
from tingchao.stream.profile import Profile, open_encoder
from tingchao.stream.watches import SubjectWatcher, warn_of_lost_channels
from tingchao.text.words import Segmenter
from tingchao.tracking.new_posts import NewPosts
from tingchao.tracking.tracker import LogEntry, Tracker, TrackerState

LOG_ENTRIES = 2000
_LEAST_DESCRIBED, _DEFERRED_IN_REPLAY = 4, 500


@dataclass(frozen=True)
class Checkpoint:
    profile: Profile
    user_words: list[str]
    stop_words: list[str]
    state: TrackerState
    migrations: int = len(MIGRATIONS)  # how many it has been through


class DurableTracker:
    """After a StorageError its Tracker is ahead of storage: throw it away, and recover."""

    def __init__(self, writer: Writer, settings: Settings, *, keep_settings: bool = False) -> None:
        """Recovers the Tracker as it was at the last commit, and only then applies today's settings."""
        self._writer, self._settings, self.store = writer, settings, writer.store
        packed, log = writer.read_state()
        self._replay_seconds, self._logged = 0.0, len(log)
        upgraded = upgraded_state(packed, log) if packed else None
        packed, log = upgraded or (packed, log)
        if packed:
            stored: Checkpoint = unpack(packed, Checkpoint)
            stored.profile.check(settings)
            self._recover(stored, log)
        else:
            profile, _ = open_encoder(settings, None)
            state = TrackerState.new(profile.method, len(profile.probe), static_vectors=profile.encoder == "static")
            stored, keep_settings = Checkpoint(profile, [], [], state), False
        self._present, state = stored, stored.state
        was = stored.user_words, stored.stop_words, state.min_authors
        now = read_words(settings.user_dict), read_words(settings.stop_words), settings.min_authors or state.min_authors
        if not keep_settings:
            self._present, state.min_authors = Checkpoint(stored.profile, now[0], now[1], state), now[2]
        # A log is only ever replayed under the settings that wrote it, and from a checkpoint of its own format.
        self._needs_checkpoint_first = not packed or bool(upgraded) or (now != was and not keep_settings)
        self.profile = stored.profile
        self._segmenter = Segmenter(self._present.user_words, self._present.stop_words)
        self.tracker = Tracker(stored.state, self._segmenter)
        self._advanced_at, self.is_live = writer.stream_state.advanced_at, writer.stream_state.is_live
        self._log: list[LogEntry] = []
        self._batches: list[Batch] = []
        self._recounts: list[Recount] = []
        self._rejects: list[Reject] = []
        self._tombstones, self._publishing = Tombstones(self.store), Changes()
        if self.tracker.watches and not keep_settings:
            warn_of_lost_channels(self.store, settings)
        if upgraded or self.tracker.has_unlinked_topics:
            self.apply(Relink())
            self.commit(is_replay=True)
        if "tone" in due_backfills(self.store):
            for page in judged_pages(self.store, load_classifier(settings)):
                writer.commit(Commit(writer.stream_state, Changes(), judged=page))
            finish_backfill(self.store, "tone")

    @cached_property
    def encoder(self) -> Encoder:
        return open_encoder(self._settings, self.profile)[1]

    @cached_property
    def annotators(self) -> list[Annotator]:
        return standard_annotators(self.encoder, load_classifier(self._settings))

    def annotating(self) -> Annotating:
        return Annotating(lambda: self.annotators, self._settings, self.profile)

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self.encoder, self._segmenter)

    @property
    def positions(self) -> str:
        return self._writer.stream_state.positions

    def positions_of(self, source: str) -> dict[str, str]:
        return self._writer.positions_of(source)

    @property
    def quiet_seconds(self) -> float:
        """On the wall clock, since a post or a tick last moved the stream's."""
        return max(time.time() - self._advanced_at, 0) if self._advanced_at else 0

    def warm_up(self) -> None:
        """Loads the model and the compiled code, and writes any first checkpoint, so that no post waits for that."""
        rehearse(self.profile, self.annotators, self._segmenter)
        if self._needs_checkpoint_first:
            self.plan_checkpoint()()

    def apply(self, entry: LogEntry) -> None:
        if self._needs_checkpoint_first:
            self.plan_checkpoint()()
        started, present_posts = time.thread_time(), self.tracker.present_posts
        self._log.append(entry)
        self.tracker.apply(entry)
        self._replay_seconds += time.thread_time() - started
        if isinstance(entry, Tick) or self.tracker.present_posts != present_posts:
            self._advanced_at = time.time()

    def admit(self, posts: list[Post], rejects: Sequence[Reject] = ()) -> Deduplicated:
        """Once for each commit. The caller must `place` the new posts.

        A post from which erased words were cut is a new object, so that what was encoded from the old one is not used.
        """
        if self._tombstones.has_format_1_erasures:
            forget(self.store, [], [], self.run_command)
        deduplicated = deduplicate(posts, self._writer.stored_copies)
        self._recounts = self._writer.recounts(deduplicated.recrawls, deduplicated.new)
        self._rejects = [*rejects, *deduplicated.clashes]
        if self._tombstones:
            self._rejects = screen_rejects(self._rejects, self._tombstones)
            cut = screen_posts(self.store, deduplicated.new, self._tombstones)
            deduplicated.new = [cut.get(post.id, post) for post in deduplicated.new]
            deduplicated.verdicts = [
                cut.get(each.id, each) if isinstance(each, Post) else each for each in deduplicated.verdicts
            ]
        return deduplicated

    def place(self, batch: Batch) -> None:
        """Adds the columns that were not worked out beforehand, and tracks the posts."""
        watches = list(self.tracker.watches.values())
        batch = annotate(batch, [*self.annotators, *([WatchRelevance(self._relevance, watches)] if watches else [])])
        self._batches.append(batch)
        self.apply(NewPosts.of(anchored(batch, self._topics_of), time.time()))

    def commit(
        self,
        *,
        positions: str | None = None,
        keyed: KeyedPositions | None = None,
        is_replay: bool = False,
        defer_keywords: bool = False,
    ) -> None:
        """Publishes what was admitted and applied. With `defer_keywords`, only a few known topics are described."""
        self.plan_commit(positions=positions, keyed=keyed, is_replay=is_replay, defer_keywords=defer_keywords)()

    def plan_commit(
        self,
        *,
        positions: str | None = None,
        keyed: KeyedPositions | None = None,
        is_replay: bool = False,
        defer_keywords: bool = False,
    ) -> Callable[[], None]:
        """While the job runs, posts with other ids may be admitted and placed. All else must wait for it."""
        if gains := self._gains():
            self.apply(Gains(gains))
        if self._log or self.tracker.undescribed_topics:
            self.apply(Describe(self._topics_to_describe(is_replay) if defer_keywords else None))
        tracker, changes = self.tracker, self.tracker.take_changes()
        self._publishing = changes
        model = self.profile.encoder, self.profile.dimensions or 0
        positions = positions or self.positions
        stream_state = StreamState(tracker.posts, tracker.now, self._advanced_at, positions, *model, self.is_live)
        log = [pack(entry) for entry in self._log]
        posts = Batch.concat(self._batches or [Batch.of([])])
        commit = Commit(stream_state, changes, posts, self._recounts, self._rejects, log, is_replay, keyed=keyed or {})
        self._logged += len(log)
        self._log, self._batches, self._recounts, self._rejects = [], [], [], []
        return partial(self._writer.commit, commit)

    def run_command(self, command: Command) -> None:
        """Applies and commits it. Raises InputError, with nothing changed, if it cannot be done."""
        entries, afterwards = completed(command, self.store, self.tracker), following(command, self.store)
        for entry in entries:
            self.apply(entry)
        self.commit()
        if afterwards:
            self.run_command(afterwards)
        if isinstance(command, Erase):
            self._tombstones = Tombstones(self.store)
            if not command.is_empty:
                self.plan_checkpoint()()  # which drops the log and the checkpoints that hold the text

    def match_subjects(self, since: float) -> None:
        """For a replay, straight after a commit. In `serve` a background task does this."""

        def publish(hits: SubjectHits) -> None:
            self.apply(hits)
            self.commit(is_replay=True)

        if self.tracker.watches:
            SubjectWatcher(self.store, Matcher(self.store, self._settings, self.encoder), publish).check(since=since)

    def is_checkpoint_due(self, recovery_seconds: float) -> bool:
        """Whether recovery would take that long, whatever the history."""
        return self._replay_seconds >= recovery_seconds or self._logged >= LOG_ENTRIES

    def plan_checkpoint(self) -> Callable[[], None]:
        """Only straight after a commit. The job that stores it may run beside later ones."""
        assert not self._log
        self._replay_seconds, self._logged, self._needs_checkpoint_first = 0.0, 0, False
        return partial(store_checkpoint, self.store, self._writer.start_segment(), pack(self._present))

    def close(self) -> None:
        """Leaves a checkpoint and no log, so that the next run, or the next version, has nothing to replay."""
        if self._logged:
            self.plan_checkpoint()()

    def _recover(self, checkpoint: Checkpoint, log: list[bytes]) -> None:
        if log:
            started = time.thread_time()
            tracker = Tracker(checkpoint.state, Segmenter(checkpoint.user_words, checkpoint.stop_words))
            for entry in log:
                tracker.apply(unpack(entry, LogEntry))
                tracker.take_changes()  # already published
            self._replay_seconds = time.thread_time() - started

    def _topics_to_describe(self, is_replay: bool) -> int:
        """A replay ends by describing all, and most topics change again before that. So it lets some wait."""
        waiting = self.tracker.undescribed_topics - _DEFERRED_IN_REPLAY * is_replay
        return max(min(_LEAST_DESCRIBED + sum(map(len, self._batches)) // 250, waiting), 0)

    def _topics_of(self, ids: Iterable[str]) -> dict[str, int]:
        """Of those that have one: as stored, and then as in the commit that may be under way, and in the next."""
        topics = self._writer.topics_of(ids := list(ids))
        for changes in (self._publishing, self.tracker.changes):
            topics |= {key: moved.topic for key in ids if (moved := changes.assignments.get(key)) and moved.topic}
            topics = {key: changes.survivor_of(topic) for key, topic in topics.items()}
        return topics

    def _gains(self) -> dict[int, int]:
        risen = [recount for recount in self._recounts if recount.gain]
        topics, gains = self._writer.topics_of({recount.id for recount in risen}), Counter[int]()
        for recount in risen:
            gains[topics.get(recount.id, 0)] += recount.gain
        return dict(gains)


def rehearse(profile: Profile, annotators: list[Annotator], segmenter: Segmenter) -> None:
    """Tracks two small topics with a Tracker that is thrown away."""
    texts = [f"#云澜暴雨{subject}#地铁停运" for subject in ("致地铁停运", "后学校停课") for _ in range(10)]
    sample = [Post(str(number), datetime.now(UTC), text, text) for number, text in enumerate(texts)]
    scratch = Tracker(TrackerState.new(profile.method, len(profile.probe)), segmenter)
    for entry in (NewPosts.of(annotate(Batch.of(sample), annotators)), Describe()):
        scratch.apply(entry)
