import math
import re

import pytest

from streams import demo_posts, segmenter
from tingchao.text.ctfidf import ClassTfidf
from tingchao.text.extractive_labels import MAX_LENGTH, choose_label
from tingchao.text.folding import HAN, abridge, hashtags
from tingchao.text.lexicon import dictionary_frequencies, jieba
from tingchao.text.word_table import dictionary_table
from tingchao.text.words import Segmenter


def test_weights_follow_bertopics_formula():
    rain, food = {"暴雨": 6, "今天": 2}, {"奶茶": 1, "今天": 3}
    expected = {"暴雨": 6 / 8 * math.log(1 + 6 / 6), "今天": 2 / 8 * math.log(1 + 6 / 5)}
    assert ClassTfidf([rain, food]).top(rain, 5) == pytest.approx(expected)


def test_renewed_weights_equal_fresh_ones():
    rain, food, game = {"暴雨": 6, "今天": 2}, {"奶茶": 1, "今天": 3}, {"决赛": 9, "今天": 1}
    weighting = ClassTfidf([rain, food, game])
    weighting.renew({0: rain, 1: food | {"暴雨": 1}})
    assert weighting.top(rain, 5) == ClassTfidf([rain, food | {"暴雨": 1}]).top(rain, 5)


def test_compiled_cut_is_jiebas():
    theirs = jieba.Tokenizer()
    theirs.FREQ, theirs.total, theirs.initialized = dictionary_frequencies(), dictionary_table().total, True
    clauses = {clause for post in demo_posts() for clause in re.findall(f"[{HAN}a-z0-9]+", post.text)}
    assert len(clauses) > 1000
    assert [
        clause for clause in clauses if dictionary_table().cut(clause).split() != theirs.lcut(clause, HMM=False)
    ] == []


def test_traditional_text_gives_the_same_words_as_simplified():
    assert (
        segmenter().words("颱風登陸，機場關閉")
        == segmenter().words("台风登陆，机场关闭")
        == ["台风", "登陆", "机场", "关闭"]
    )


def test_stop_words_numbers_and_laughter_are_not_words():
    assert segmenter().words("哈哈哈哈 我们 真的 2026 三个 暴雨 😀 地铁3号线") == ["暴雨", "地铁", "3号线"]


def test_users_own_words_and_stop_words():
    text = "云澜城投发布债券"
    assert "云澜城投" not in segmenter().words(text)
    assert Segmenter(user_words=["云澜城投"], stop_words=["債券"]).words(text) == ["云澜城投", "发布"]


def test_unknown_name_is_recovered_from_a_hashtag_and_the_posts():
    posts = ["#茶满川道歉#再也不喝了", "#茶满川道歉#有诚意吗", "昨天买了茶满川", "茶满川关店整改"]
    assert "茶满川" not in segmenter().words(posts[3])
    names = segmenter().find_names(posts)
    assert names == ["茶满川"]
    assert all("茶满川" in segmenter().words(post, names) for post in posts)


def test_campaign_hashtag_does_not_become_the_label():
    assert choose_label(["#云澜暴雨#好大 #视频创作季#"] * 3 + ["#视频创作季# 雨"], {}) == "云澜暴雨"


def test_label_in_use_is_passed_over():
    label = choose_label(["#云澜暴雨# 隧道积水封闭"] * 3, {"隧道": 1.0}, taken={"云澜暴雨"})
    assert label == "隧道积水封闭"


@pytest.mark.parametrize("text", ["好", "暴雨" * 100])
def test_any_text_gives_a_short_label(text):
    label = choose_label([text], {})
    assert 0 < len(label) <= MAX_LENGTH
    assert text.startswith(label.rstrip("…"))


def test_abridged_text_keeps_whole_hashtags():
    assert hashtags(abridge("雨" * 297 + "#云澜暴雨#" + "大" * 500 + "#停课#")) == ["云澜暴雨", "停课"]
