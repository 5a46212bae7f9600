import pytest

from streams import segmenter
from tingchao.text.keywords import choose_keywords, spaced_posts, subject_of, telling, tokens_by_post
from tingchao.text.names import KnownNames, completed, distinct_clauses, names_in, titles_in
from tingchao.text.words import Segmenter

FANS = ["屈橹笙退赛了", "心疼屈橹笙", "等屈橹笙回来", "屈橹笙的新歌"]


def spaced(posts):
    return spaced_posts(posts, segmenter())


def words(posts, *others, cutter=None):
    """Of the posts, in a stream that also has those other topics."""
    cutter, known = cutter or segmenter(), KnownNames()
    topics = [posts, *others]
    known.renew({id: titles_in(texts) + names_in(spaced_posts(texts, cutter), 2) for id, texts in enumerate(topics)})
    text = spaced_posts(posts, cutter)
    return {word for post in tokens_by_post(text, known.used_in(text), cutter) for word in telling(post, cutter)}


@pytest.mark.parametrize(
    ("posts", "whole", "fragment"),
    [
        (FANS, "屈橹笙", "屈橹"),
        (["罗若岚夺冠", "恭喜罗若岚", "罗若岚哭了"], "罗若岚", "罗若"),
        (["国庆放8天假", "请3天假去旅行", "连休五天假"], "国庆", "天假"),
        (["法院认定构成不正当竞争", "这就是不正当竞争"], "不正当竞争", "正当竞争"),
        (["岚州7.7级地震", "又一次6.1级地震"], "地震", "级地震"),
        (["A股午后跳水", "今天A股又跌"], "a股", "股午"),
        (["《雾港来信》定档", "想看《雾港来信》"], "雾港来信", "来信"),
        (["这顿火锅太爽了", "成本转嫁给员工"], "火锅", "太爽了"),
    ],
)
def test_words_are_whole(posts, whole, fragment):
    found = words(posts)
    assert whole in found
    assert fragment not in found


def test_name_is_learned_from_another_topic():
    one_wording = ["屈橹笙歌单曝光"] * 4  # the dictionary reads 笙歌
    assert "屈橹笙" not in words(one_wording)
    assert "屈橹笙" in words(one_wording, FANS)


def test_name_leaves_with_the_last_topic_that_had_it():
    known = KnownNames()
    known.renew({1: ["屈橹笙"], 2: ["屈橹笙", "茶满川"]})
    known.renew({1: ["屈橹笙"]})
    assert known.used_in(spaced([*FANS, "茶满川", "茶满川"])) == ["屈橹笙"]
    known.renew({})
    assert "屈橹" not in repr(vars(known))


def test_name_does_not_cut_a_longer_word_or_one_of_the_users():
    known = KnownNames()
    known.renew({1: ["五公"]})
    assert known.used_in(spaced(["跑了五公里", "五公里不远"])) == []
    own = Segmenter(user_words=["屈橹笙工作室"])
    assert "屈橹笙工作室" in words(["屈橹笙工作室发声明", *FANS], cutter=own)


def test_rare_word_that_is_a_piece_of_another_is_completed():
    assert completed("坐地", distinct_clauses(spaced(["房东坐地起价", "又是坐地起价吗"]))) == "坐地起价"


def test_common_word_that_is_always_a_piece_of_a_name_is_completed():
    posts = [f"{before}江上阿婆{after}" for before, after in zip("买喝爱等夸骂看尝", "吧了吗呢的好真又", strict=True)]
    assert completed("阿婆", distinct_clauses(spaced(posts))) == "江上阿婆"
    assert completed("阿婆", distinct_clauses(spaced([*posts, "我阿婆", "他阿婆", "找阿婆"]))) == "阿婆"


def test_subject_is_the_name_and_not_the_commonest_word():
    counts = {"集团": 20, "面临": 20, "危机": 20, "重大": 20, "茶满川": 18}
    assert subject_of(counts, {"茶满川"}) == "茶满川"
    assert subject_of({"集团": 20, "危机": 20, "旺旺": 20}, (), ["旺旺集团面临危机"]) == "旺旺"


def test_keywords_add_to_the_label():
    weights = dict.fromkeys(["集团", "面临", "重大", "经营", "危机"], 9) | dict.fromkeys(["内部信", "裁员", "销量"], 2)
    subject, *rest = choose_keywords(weights, "茶满川", "茶满川集团面临重大经营危机", 10)
    assert subject == "茶满川"
    assert rest[:3] == ["内部信", "裁员", "销量"]
    assert len(rest) <= 4
