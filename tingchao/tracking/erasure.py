"""Which posts an Erase entry means, and what is left of them in a topic."""

import hashlib

from tingchao.core.entries import Erase
from tingchao.core.post import PSEUDONYM
from tingchao.text.folding import fold
from tingchao.tracking.topic import Member, Topic


class Erasure:
    def __init__(self, entry: Erase) -> None:
        self.ids, self.before = set(entry.ids), entry.before
        self._anonymous, self._authors, self._topics = set(entry.anonymous), set(entry.authors), set(entry.topics)
        self._blanks = entry.blanks
        self._pseudonyms: dict[int, int] = {}

    def covers(self, member: Member) -> bool:
        """Whether its words go, with all that was computed from them."""
        return member.id in self.ids or self._takes_author_of(member)

    def may_have_fed(self, topic: Topic) -> bool:
        """Whether the topic's sums and counts may hold such a post. It keeps only some of its posts to tell by."""
        is_old = topic.first.time < self.before
        return self._blanks or is_old or topic.id in self._topics or any(map(self.covers, (topic.first, *topic.held)))

    def takes_summary_of(self, topic: Topic) -> bool:
        """A summary is a post's own words, so it goes with that post, even one that has only grown old."""
        if not (topic.quoted and topic.description and topic.description.summary):
            return False
        post_id, time = topic.quoted
        return post_id in self.ids or post_id in self._anonymous or time < self.before

    def applied_to(self, member: Member) -> Member:
        if not self.covers(member):
            return member
        author = self._pseudonym(member.author, member.id) if self._takes_author_of(member) else member.author
        return Member(member.number, member.id, member.time, author, "")

    def apply_to(self, topic: Topic) -> bool:
        """Returns whether its label and keywords must be chosen again. Those of posts that only grew old stay."""
        is_fed, members = self.may_have_fed(topic), [topic.first, *topic.held]
        is_quoting = topic.id in self._topics or any(member.text and member.id in self.ids for member in members)
        topic.first, *held = map(self.applied_to, members)
        topic.earlier, topic.recent = held[: len(topic.earlier)], held[len(topic.earlier) :]
        if is_fed or not self._authors.isdisjoint(topic.earlier_authors):
            staying = {member.author for member in held} - self._authors
            topic.earlier_authors = [
                author if author in staying else self._pseudonym(author, f"{topic.id} {place}")
                for place, author in enumerate(topic.earlier_authors)
            ]
        if is_fed and (topic.word_counts or topic.names):
            shown = topic.description.keywords if topic.description and not is_quoting else []
            texts = fold("\n".join(member.text for member in held))
            topic.word_counts = {word: n for word, n in topic.word_counts.items() if word in texts or word in shown}
            topic.names = [name for name in topic.names if name in texts]
        return is_quoting

    def _takes_author_of(self, member: Member) -> bool:
        return member.id in self._anonymous or member.time < self.before or (self._blanks and not member.text)

    def _pseudonym(self, author: int, first_place: str) -> int:
        """Made of where the author was first met, so nothing of the name is in it."""
        if author >= PSEUDONYM:
            return author
        made = PSEUDONYM + int.from_bytes(hashlib.blake2b(first_place.encode()).digest()) % PSEUDONYM
        return self._pseudonyms.setdefault(author, made)
