"""Who began it and who made it big."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from tingchao.storage.read.periods import Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.read.spread import Census, census_of, reposts_in
from tingchao.storage.store import Row, Store

_LISTED = 10


@dataclass(frozen=True)
class Amplifier:
    account: str
    direct: int  # reposts of its own posts
    seconds: list[int]  # when those came, and all that followed from them
    followers: int | None
    verified: bool | None


@dataclass(frozen=True)
class Spread:
    census: Census
    amplifiers: list[Amplifier]
    depths: dict[int, list[int]]  # the seconds of the reposts at each depth; a repost of the original has depth 1

    @property
    def reposts(self) -> int:
        return sum(map(len, self.depths.values()))

    @property
    def depth(self) -> int:
        return max(self.depths, default=0)


def spread_of(store: Store, scope: Scope, period: Period) -> Spread:
    census = census_of(store, scope, period, _LISTED)
    reposts = reposts_in(store, scope, period) if census.reposts else []
    return Spread(census, _amplifiers(reposts), _depths(reposts))


def _depths(reposts: list[Row]) -> dict[int, list[int]]:
    """A chain tells of the links that the data lacks, and the data of those that were cut from a chain."""
    depth_of, depths = dict[str, int](), defaultdict[int, list[int]](list)
    for repost in reposts:
        depth = depth_of[repost["id"]] = max(depth_of.get(repost["parent"], 0), repost["links"]) + 1
        depths[depth].append(repost["second"])
    return dict(sorted(depths.items()))


def _amplifiers(reposts: list[Row]) -> list[Amplifier]:
    """Those with the most direct reposts."""
    direct = Counter(repost["source"] for repost in reposts if repost["source"] not in ("", repost["author"]))
    leading = dict(direct.most_common(_LISTED))
    upstream, seconds = dict[str, frozenset[str]](), defaultdict[str, list[int]](list)
    known = defaultdict[str, tuple[int, int]](lambda: (-1, -1))
    for repost in reposts:
        above, source = upstream.get(repost["parent"], frozenset()), repost["source"]
        if source in leading and source != repost["author"]:
            above |= {source}
            known[source] = max(known[source], (repost["source_followers"], repost["source_verified"]))
        upstream[repost["id"]] = above
        for account in above:
            seconds[account].append(repost["second"])
    return [
        Amplifier(name, count, seconds[name], None if followers < 0 else followers, None if mark < 0 else bool(mark))
        for name, count in leading.items()
        for followers, mark in [known[name]]
    ]
