import pytest
from hypothesis import given
from hypothesis import strategies as st

from tingchao.ingest.cleaning import clean


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("水漫到台阶L晚潮收信员的微博视频", "水漫到台阶"),
        ("水漫到台阶\nL\n晚潮收信员的微博视频\n\u200b", "水漫到台阶"),
        ("水漫到台阶\n晚潮收信员的微博视频", "水漫到台阶"),
        ("改走高架O网页链接", "改走高架"),
        ("路线在这 http://t.cn/A6x9 快看", "路线在这 快看"),
        ("http://t.cn/A6x9#云澜暴雨#", "#云澜暴雨#"),
        ("用上了//@北窗_204:给路上的人//@苔痕：转", "用上了 给路上的人 转"),
        ("回复@北窗:好的", "好的"),
        ("集合@北窗204@苔痕 别迟到", "集合 别迟到"),
        ("还剩几个鸡蛋?展开全文c", "还剩几个鸡蛋"),
        ("声音像在水底\n收起\nd", "声音像在水底"),
        ("大家都很配合2云澜·临江新村", "大家都很配合"),
        ("来玩\n2\n云澜\n\u200b", "来玩"),
        ("#云澜马拉松[超话]#中签了[doge][加油]", "#云澜马拉松#中签了"),
        ("【\n#云澜暴雨#\n】地铁停运", "【#云澜暴雨#】地铁停运"),
        ("米&amp;面\u2028都涨了\ue627", "米&面 都涨了"),
        ("转发微博", ""),
        ("轉發微博//@北窗:小心", "小心"),
    ],
)
def test_platform_text_is_removed(raw, cleaned):
    assert clean(raw) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "地铁2号线停了",
        "今晚 2号线·人民广场站停运",
        "地铁停运了快看央视新闻的微博视频",
        "[通报]某公司",
        "O型血库存告急",
        "带L2级辅助驾驶的车",
        "已展开调查",
        "请大家转发微博支持",
        "候車室的暖氣開了😭",
        "写信到 desk@example.org",
        "R&D&copy 的预算",
    ],
)
def test_real_words_that_resemble_it_stay(text):
    assert clean(text) == text


@given(st.text("云澜#@/:：L2O[]【】 \n\u200b\x1b的微博视频"))
def test_result_is_one_trimmed_line_without_control_codes(text):
    cleaned = clean(text)
    assert cleaned == cleaned.strip()
    assert cleaned.isprintable()


@given(
    st.lists(
        st.sampled_from(["2号线", "O型血", "展开调查", "L2级", "收起雨棚", "看原图更清楚", "<script>", "a<b"]),
        min_size=1,
    ),
    st.data(),
)
def test_platform_text_goes_and_the_words_around_it_stay(words, data):
    noise = st.sampled_from(["[泪]", " http://t.cn/A6x9 ", " @北窗_204 ", "O网页链接", "\u200b", "//@苔痕:"])
    assert clean("".join(word + data.draw(noise) for word in words)).replace(" ", "") == "".join(words)
