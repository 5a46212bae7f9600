from itertools import compress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tingchao.ingest.cleaning import clean, with_original
from tingchao.storage.erasure.quotes import Alignment
from tingchao.text.reposts import links, original

FORMS = ["//@{0}:{1}", "// @{0} ：{1}", "//<a href='/n/{0}'>@{0}</a>:{1}"]
JUNK = [
    "",
    "[泪]",
    "[笑cry]",
    " http://t.cn/A6zzK2pd",
    " @北窗 ",
    " O网页链接",
    "&amp;",
    "\u200b",
    " #",
    "！？",
    "<br />",
]
# Other releases leave more in a text, or less.
CLEANERS = [clean, lambda raw: clean(raw.replace("[笑cry]", "（笑cry）")), lambda raw: clean(raw.replace("&amp;", ""))]


def words(letters):
    piece = st.tuples(st.text(letters, min_size=1, max_size=6), st.sampled_from(JUNK))
    return st.lists(piece.map("".join), max_size=3).map("".join)


def without(text, raw_text, spans, *, added_too=False):
    return "".join(compress(text, (not mark for mark in Alignment(text, raw_text).marks(spans, added_too=added_too))))


def only(letters, text):
    return [letter for letter in text if letter in letters]


@given(
    words("甲乙丙"),
    words("鹈鹕巷😀"),
    words("子丑寅"),
    st.text("金木水火", max_size=9),
    st.sampled_from(FORMS),
    st.data(),
)
def test_each_part_is_cut_alone_however_the_text_was_cleaned(own, erased, other, added, form, data):
    raw_text = own + form.format("纸灯", erased) + form.format("苔痕", other)
    text = with_original(data.draw(st.sampled_from(CLEANERS))(raw_text), added)
    left = without(text, raw_text, [link.span for link in links(raw_text) if link.author == "纸灯"])
    assert only("甲乙丙鹈鹕巷😀子丑寅金木水火", left) == only("甲乙丙子丑寅金木水火", text)
    left = without(text, raw_text, [], added_too=True)
    assert only("甲乙丙鹈鹕巷😀子丑寅金木水火", left) == only("甲乙丙鹈鹕巷😀子丑寅", text)


@pytest.mark.parametrize(
    ("raw_text", "text", "left"),
    [
        ("转发理由:好\n原始用户: 纸灯\n转发内容: 夜市开了  原图 ", "好 夜市开了", "好"),
        ("转发理由:好 原始用户: 纸灯 转发内容: 夜市开了", "好 原始用户: 纸灯 转发内容: 夜市开了", "好"),
        ("夜市开了...全文转发理由:同去[泪]", "夜市开了...全文转发理由:同去", "转发理由:同去"),
        ("转发了 纸灯 的微博:夜市开了 转发理由:同去", "夜市开了 同去", "同去"),
        ("RT @纸灯: the market is open", "the market is open", ""),
    ],
)
def test_original_is_found_in_the_reposts_own_field(raw_text, text, left):
    assert without(text, raw_text, [original(raw_text).span], added_too=True) == left


@pytest.mark.parametrize(
    ("raw_text", "text", "left"),
    [
        ("[哈哈]//@纸灯:哈哈", "哈哈", ""),
        ("纸灯//@纸灯:鹈鹕", "纸灯 鹈鹕", "纸灯"),
        ("加油//@纸灯:加油", "加油 加油", "加油"),
        ("看 http://t.cn/A6//@纸灯:鹈鹕", "看 纸灯:鹈鹕", "看"),
        ("看//@纸灯:#夜市#鹈鹕", "看 #夜市#鹈鹕 #夜市# 开了", "看 #夜市# 开了"),
    ],
)
def test_same_letters_in_two_parts_do_not_mislead(raw_text, text, left):
    assert without(text, raw_text, [links(raw_text)[0].span]) == left
