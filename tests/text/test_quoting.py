import random

import pytest

from streams import demo_posts
from tingchao.text.extractive_labels import choose_label
from tingchao.text.folding import OPENING_LENGTH, abridge
from tingchao.text.sentences import sentences
from tingchao.text.summaries import choose_summary

NEWS = "云澜地铁2号线因隧道积水停运"
WEIGHTS = {"云澜": 1, "地铁": 1, "积水": 1, "停运": 1}


@pytest.mark.parametrize(
    "post",
    [
        f"#云澜暴雨# {NEWS}。 #地铁#",
        f"【{NEWS}】",
        f"{NEWS}（记者 林舟）。",
        f"{NEWS}。（云澜日报）",
        f"{NEWS}。编辑：林舟",
        f"据云澜日报报道，{NEWS}。",
        f"云澜网3月2日电，{NEWS}。",
        f"{NEWS}。云澜发布的微博视频",
        f"{NEWS}。详情点击网页链接",
        f"{NEWS}。恢复时间还要等...",
        f"🌧️{NEWS}🙏",
    ],
)
def test_sentence_has_no_byline_mark_or_residue(post):
    assert [sentence.text for sentence in sentences(post)] == [NEWS]


def test_no_summary_or_label_is_cut_by_the_excerpts_end():
    for length in range(OPENING_LENGTH - len(NEWS) + 1, OPENING_LENGTH - 4):
        excerpt = abridge("。" * length + NEWS + "。")
        assert sentences(excerpt) == []
        assert choose_label([excerpt] * 3, WEIGHTS, "云澜") == "云澜 地铁 积水"


def test_summary_is_a_posts_own_words():
    rng = random.Random(0)
    for post in rng.sample(demo_posts(), 300):
        letters = "".join(filter(str.isalnum, post.text))
        for sentence in sentences(abridge(post.text)):
            assert "#" not in sentence.text
            assert "".join(filter(str.isalnum, sentence.text)) in letters


def test_summary_reports_and_adds_to_the_label():
    report = "2日上午，云澜地铁2号线因隧道积水停运，三百名乘客被疏散。"
    posts = ["云澜地铁积水停运。", "我的天啊云澜地铁积水停运了，我今天怎么去上班啊！", report]
    assert choose_summary(posts, WEIGHTS, "云澜地铁积水停运") == (report, 2)


def test_summary_stays_while_it_is_nearly_as_good():
    first, second = (f"2日，{NEWS}，{rest}。" for rest in ("乘客已经全部疏散", "抢修人员正在排水"))
    assert choose_summary([second], WEIGHTS | {"排水": 0.2}, "云澜暴雨", first) is None
    assert choose_summary([second], WEIGHTS | {"排水": 4}, "云澜暴雨", first).text == second


def test_posts_of_hashtags_alone_are_summed_up_by_one():
    assert choose_summary(["#云澜暴雨#"] * 3, WEIGHTS, "云澜暴雨").text == "云澜暴雨"


def test_label_does_not_rest_on_one_post():
    posts = ["云澜，地铁，积水", "积水，云澜", "地铁，云澜", "云澜地铁口卖烤红薯的大爷收摊回家"]
    assert choose_label(posts, WEIGHTS, "云澜") == "云澜 地铁 积水"


@pytest.mark.parametrize(
    "clause", [NEWS + "导致沿线多个站点的乘客长时间滞留", "云澜地铁负责人表示", "云澜地铁“积水停运"]
)
def test_label_is_never_a_piece_of_a_phrase(clause):
    assert choose_label([f"{clause}，地铁停运"] * 3, WEIGHTS, "云澜") == "地铁停运"
