"""Tells a text that only reacts, by laughing, cheering or passing on, from one that names a subject."""

import re

from tingchao.text.folding import HAN

_SOUNDS = (
    "哈呵嘿嘻吼啊呀哇哦噢喔嗯呃额唉哎诶欸呜嘤啧噗嗷哼咦哟呦嘛吧呢啦咯喽了哒呐滴耶嘞哩捏吖鸭惹蛤嘎咔嗨呸喂么咳嚯嗐吁咩"
)
_FILLERS = "太好真很超也都就的我你这们啥个最挺又已再先多给"
_WORDS = """
    笑死 笑哭 笑疯 笑喷 笑不活 笑 搞笑 好笑 哭死 哭 泪目 破防 绷不住 蚌埠住 救命 天哪 天呐 我的天 天 妈呀 妈 卧槽 我靠
    我去 握草 靠 草 艹 哇塞 无语 离谱 绝 绝绝子 服 醉 晕 汗 震惊 吓人 可怕 心疼 难过 感动 可爱 好看 美 帅 酷 爱 喜欢
    羡慕 期待 开心 可惜 恶心 加油 冲 挺住 支持 顶 赞 点赞 棒 厉害 牛逼 牛批 牛 强 优秀 给力 不错 漂亮 完美 精彩 佩服
    致敬 恭喜 祝贺 祝福 辛苦 谢谢 感谢 感恩 多谢 祈祷 祈福 保佑 愿平安 平安 接好运 接 同意 赞同 同感 同问 附议 确实 是
    对 没错 有道理 说得对 说得好 可以 行 收到 明白 知道 了解 原来如此 学习 学到 涨知识 真的假的 什么 为什么 怎么 吗
    转发微博 转发 转 帮转 转起 扩散 帮扩 求扩散 周知 分享 收藏 码住 马住 马克 码 马 打卡 签到 沙发 前排 路过 围观 吃瓜
    看看 来 蹲 后续 关注 阅 一下 一个 一波 起来 早安 午安 晚安 早上好 晚上好 早 大家
    笑死人 人才 神了 我勒个去 我滴妈 天啊 啥情况 什么鬼 好家伙 红红火火恍恍惚惚 笑出声 抱抱 比心 鼓掌 撒花
    泪奔 有意思 有趣
"""
_LATIN = (
    r"a?h[hae]*|w{2,}|lol|lmao|e+m+|o+h*|a+h*|wo+w|omg|ok(?:ay)?|yes|no|nice|good|cool|great|thanks|mark|up|get|"
    r"nb|yyds|xswl|awsl|orz|otz|q[aw]q|t[at]?t|xd+|rt|repost|6+|23{2,}|5{3,}|8{2,}|9{2,}|1+|10086|\w"
)
_STOCK = {*_SOUNDS, *_FILLERS, *_WORDS.split()}
_STOCK_WORD = re.compile("|".join(sorted(_STOCK, key=lambda word: (-len(word), word))))
_OTHER_HAN = re.compile(f"(?![{''.join(sorted(set(''.join(_STOCK))))}])[{HAN}]")
_HAN = re.compile(f"[{HAN}]")
_ONE_CHARACTER_REPEATED = re.compile(r"\W*(\w)\1{2,}\W*")
_FOREIGN_WORD = re.compile(rf"[^\W_{HAN}]+")
_STOCK_FOREIGN_WORD = re.compile(_LATIN)


def is_reaction(folded: str) -> bool:
    """Many people write the same reaction to different things, so it is no sign of a topic.

    >>> [is_reaction(text) for text in ("哈哈哈笑死我了", "666 转发了", "武汉加油", "哈尔滨", "iphone 666")]
    [True, True, False, False, False]
    """
    if _ONE_CHARACTER_REPEATED.fullmatch(folded):
        return True
    if _OTHER_HAN.search(folded) or _HAN.search(_STOCK_WORD.sub("", folded)):
        return False
    return all(map(_STOCK_FOREIGN_WORD.fullmatch, _FOREIGN_WORD.findall(folded)))
