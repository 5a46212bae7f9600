"""A Tracker and its storage, kept in step: nothing is published without the log entries that produced it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tingchao.config import Settings
from tingchao.ingest.files import read_lines
from tingchao.models.words import Segmenter
from tingchao.packing import pack, unpack
from tingchao.post import Post, Reject
from tingchao.storage.writer import Commit, Writer
from tingchao.stream.profile import Profile, open_encoder
from tingchao.tracking.tracker import Describe, LogEntry, Tracker, TrackerState

CHECKPOINT_POSTS = 20_000  # the most that recovery has to replay, whatever the history


@dataclass(frozen=True)
class Checkpoint:
    profile: Profile
    user_words: list[str]
    stop_words: list[str]
    state: TrackerState


class Ledger:
    def __init__(self, writer: Writer, settings: Settings) -> None:
        """Recovers the Tracker as it was at the last commit, and only then applies today's settings."""
        self._writer = writer
        stored = unpack(packed, Checkpoint) if (packed := writer.read_checkpoint()) else None
        profile, self.encoder = open_encoder(settings, stored.profile if stored else None)
        log = list(writer.read_log())
        state = _recovered(stored, log) if stored else _new_state(profile)
        state.book.min_authors = settings.min_authors or state.book.min_authors
        self._present = Checkpoint(profile, _words_in(settings.user_dict), _words_in(settings.stop_words), state)
        self.tracker = Tracker(state, Segmenter(self._present.user_words, self._present.stop_words))
        self._log: list[LogEntry] = []
        # The first entries go into a checkpoint, so that a log is only ever replayed under the settings that wrote it.
        self._checkpoint_due_at = 0
        self._has_stored_log = bool(log)

    def apply(self, entry: LogEntry) -> None:
        self._log.append(entry)
        self.tracker.apply(entry)

    def commit(self, posts: Sequence[Post] = (), recrawls: Sequence[Post] = (), rejects: Sequence[Reject] = ()) -> None:
        """Publishes what was applied. `posts` are the posts of those batches."""
        if self._log:
            self.apply(Describe())
        state = self.tracker.state
        commit = Commit(state.posts, state.book.now, self.tracker.take_changes(), posts, recrawls, rejects)
        if state.posts >= self._checkpoint_due_at and (self._log or self._has_stored_log):
            commit.checkpoint = pack(self._present)
            self._checkpoint_due_at, self._has_stored_log = state.posts + CHECKPOINT_POSTS, False
        elif self._log:
            commit.log = [pack(entry) for entry in self._log]
            self._has_stored_log = True
        self._writer.commit(commit)
        self._log.clear()

    def close(self) -> None:
        """Leaves a checkpoint and no log, so that the next run, or the next version, has nothing to replay."""
        if self._log or self._has_stored_log:
            self._checkpoint_due_at = 0
            self.commit()


def _recovered(checkpoint: Checkpoint, log: list[bytes]) -> TrackerState:
    tracker = Tracker(checkpoint.state, Segmenter(checkpoint.user_words, checkpoint.stop_words))
    for entry in log:
        tracker.apply(unpack(entry, LogEntry))
        tracker.take_changes()  # already published
    return checkpoint.state


def _new_state(profile: Profile) -> TrackerState:
    return TrackerState.new(profile.method, len(profile.probe), static_vectors=profile.encoder == "static")


def _words_in(word_list: Path | None) -> list[str]:
    """The first word of each line: jieba's dictionaries add a frequency and a part of speech."""
    return [line.split()[0] for line in read_lines(word_list) if line.strip()] if word_list else []
