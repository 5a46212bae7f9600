"""Makes a slow stream's batches longer. A commit writes some 100 KB, however few posts it holds."""

_SPARE_COMMITS = 10  # so that a few stray posts are each stored at once
_POSTS_A_COMMIT = 100


class Pacing:
    """Commits are earned by posts and by time.

    >>> pacing = Pacing(longest_seconds=12, now=0)
    >>> for second in range(11):
    ...     pacing.spend(second, posts=1)
    >>> pacing.allows(11, posts=1), pacing.allows(11, posts=100), pacing.allows(22, posts=1)
    (False, True, True)
    """

    def __init__(self, longest_seconds: float, now: float) -> None:
        self._longest, self._at, self._earned = longest_seconds, now, float(_SPARE_COMMITS)

    def allows(self, now: float, posts: int) -> bool:
        return self._earned_by(now, posts) >= 1

    def spend(self, now: float, posts: int) -> None:
        self._earned, self._at = max(self._earned_by(now, posts) - 1, 0), now

    def _earned_by(self, now: float, posts: int) -> float:
        by_time = (now - self._at) / self._longest if self._longest else 1
        return min(self._earned + by_time + posts / _POSTS_A_COMMIT, _SPARE_COMMITS)
