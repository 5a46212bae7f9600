from importlib.resources import files

import numpy as np
import pytest

from streams import texts
from tingchao.models.field import FILE, fitted_model, keys_of
from tingchao.text.folding import fold


def field_of(posts):
    return fitted_model().field(fold("\n".join(posts)))


@pytest.mark.parametrize(
    ("posts", "field"),
    [
        (["青禾镇一仓库起火，消防连夜救援", "官方通报：火灾已扑灭，两人受伤"], "society"),
        (["新剧今晚开播，男主演技在线", "沈青梧这次的古装造型真好看"], "entertainment"),
        (["云澜队加时绝杀，挺进总决赛", "最后那个三分球太关键了"], "sport"),
        (["星槎科技三季度营收翻倍", "股价一开盘就涨停，市值过千亿"], "business"),
        (["早安，今天也要好好吃饭", "周末在家撸猫，心情真好"], "other"),
        (["😀", "Привет"], "other"),
        ([], "other"),
    ],
)
def test_invented_posts_get_their_field(posts, field):
    assert field_of(posts) == field


def test_flood_is_society_however_few_posts_are_read():
    assert {field_of(texts("metro_flood", size)) for size in (5, 20, 56)} == {"society"}


def test_traditional_text_scores_as_simplified():
    assert field_of(["電影首映，導演與演員齊聚紅毯"]) == field_of(["电影首映，导演与演员齐聚红毯"]) == "entertainment"


def test_model_is_small_and_holds_no_run_of_text():
    assert len(files("tingchao.models").joinpath(FILE).read_bytes()) < 300_000
    assert (np.diff(fitted_model().keys.astype(np.int64)) > 0).all()
    assert len(keys_of("暴雨停课")) == 4 + 3  # nothing longer than a pair
