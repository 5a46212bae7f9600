"""Each rule is put to Python and to ClickHouse, since live watches use the one and trials the other."""

import pytest

from stores import database_at, run, settings_for
from streams import posts
from tingchao.core.watch import Watch
from tingchao.core.watch_draft import WatchDraft
from tingchao.reports.matching import Matcher
from tingchao.storage.read.periods import ALL_TIME
from tingchao.text.watch_rules import risk_list, rules_of

RISKS = [word for line in risk_list().splitlines() if not line.startswith("#") for word in line.split()]
CASES = [
    ({"phrase": "茶小屿"}, ["今天喝了茶小屿", "茶小嶼開新店"], ["小岛上喝茶", "屿东小茶馆"]),
    ({"phrase": "茶小屿", "words": "屿仔"}, ["屿仔出新品", "茶小屿出新品"], ["别家出新品"]),
    ({"phrase": "小米"}, ["小米发布了新手机"], ["早上喝了小米粥"]),
    ({"words": "Model Y"}, ["提了model y", "ModelY降价"], ["a model yacht", "y"]),
    ({"required": "台风 ｜ 洪水"}, ["台风来了", "洪水退了"], ["大风来了"]),
    ({"words": "台风；洪水", "excluded": "演习"}, ["台风来了", "洪水退了"], ["台风演习"]),
    ({"words": "a+b, (c)"}, ["算a+b", "选(c)"], ["算aab", "选c"]),
    (
        {"required": "茶小屿", "words": RISKS},
        ["茶小屿喝出异物，太恶心了", "喝完茶小屿就拉肚子，气死我了"],
        [
            "喝茶小屿从来不拉肚子",
            "茶小屿的原料没有过期",
            "别家都过期了，茶小屿真好喝，太喜欢了[爱你]",
            "茶小屿出了新品。下午去了趟超市。买了很多东西。回家发现冰箱里的酸奶过期了，气死我了",
        ],
    ),
]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("rules")
    run(directory, posts(sorted({text for _, hits, misses in CASES for text in hits + misses})), encoder="none")
    return directory


@pytest.mark.parametrize(("given", "hits", "misses"), CASES)
def test_watch_matches_these_and_shows_what_matched(data, given, hits, misses):
    settings = settings_for(data)
    watch = WatchDraft.checked(**given, on_posts=True).watch(settings)
    with database_at(data) as store:
        matcher = Matcher(store, settings)
        found = {hit.post["text"]: hit for hit in matcher.trial(watch, ALL_TIME, 100).ranked if hit.is_hit}
        scope = matcher.scope(watch, ALL_TIME)
        counted = {row["text"] for row in scope.rows(store, f"SELECT text FROM {scope.posts()}", ALL_TIME)}
    assert set(found) == counted and set(found) & {*hits, *misses} == set(hits)
    assert all(hit.excerpt.matched and hit.excerpt.matched in text for text, hit in found.items())


def test_user_may_say_what_the_phrase_is():
    assert [rules_of(Watch("w", "教育", kind=kind)).subjects for kind in (None, "name")] == [["教育"], []]
    assert [rules_of(Watch("w", "茶小屿", kind=kind)).subjects for kind in (None, "subject")] == [[], ["茶小屿"]]
