"""Viewpoints and spread as records, for the API and for `--json`."""

from tingchao.reports.spread import Spread
from tingchao.reports.viewpoints import Viewpoints
from tingchao.storage.store import Row


def viewpoints_record(viewpoints: Viewpoints) -> Row:
    found = [
        {name: getattr(one, name) for name in ("statement", "worded_by", "share", "tone", "keywords")}
        | one.tally._asdict()
        | {"quotations": [{"post": post["id"], "words": post["words"]} for post in one.quotations]}
        for one in viewpoints.found
    ]
    return {name: getattr(viewpoints, name) for name in ("sampled", "news_share", "other_share")} | {
        "viewpoints": found
    }


def spread_record(spread: Spread) -> Row:
    census = spread.census
    return {
        "posts": census.posts,
        "authors": census.authors,
        "reposts": spread.reposts,
        "comments": census.answers,
        "first_post": census.first and census.first["id"],
        "first_verified_post": census.first_verified and census.first_verified["id"],
        "depth": spread.depth,
        "reposts_by_depth": [len(spread.depths.get(depth, ())) for depth in range(1, spread.depth + 1)],
        "sources": [{name: row[name] for name in ("source", "posts", "first_post")} for row in spread.census.sources],
        "accounts": [
            {name: value for name, value in row.items() if name != "first_at"} for row in spread.census.accounts
        ],
        "amplifiers": [
            {name: getattr(one, name) for name in ("account", "direct", "followers", "verified")}
            | {"in_all": len(one.seconds)}
            for one in spread.amplifiers
        ],
    }
