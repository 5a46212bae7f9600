"""An invented brand's crisis: good news, then a scandal with copied news, three opinions, adverts and reposts."""

import random
from dataclasses import replace
from itertools import product

from streams import in_order, posts

NEWS = "【茶小屿被曝用过期原料】据云澜晚报报道，记者暗访发现，茶小屿多家门店更换原料标签，市场监管部门已立案调查。"
ADVERT = "#茶小屿被曝用过期原料#来喝我家的吧，限时特价还包邮，快来下单"
OPINIONS = {
    "退款": ["会员卡余额必须全额退款", "充值的会员卡凭什么不给退款", "赶紧给会员卡办理退款"],
    "孩子": ["孩子喝完拉肚子进了医院", "我家孩子喝了拉肚子一整晚", "害得孩子拉肚子去医院输液"],
    "店员": ["别让基层店员背锅", "又把临时店员推出来背锅", "老板躲着让店员背锅"],
}
_ANGER = ["气死我了[怒]", "太恶心了", "真不要脸", "黑心垃圾", "无耻至极[怒]", "简直可恨"]
_JOY = ["太好了[鼓掌]", "真棒[good]", "好开心[爱你]", "感动，好喜欢[心]", "太赞了[赞]", "真让人高兴[哈哈]"]


def praise(size, start=0, every=2):
    said = product(["员工每月多拿八百", "连兼职都涨了工资", "年终奖也翻倍", "还多了带薪假", "福利越来越多"], _JOY)
    return posts([f"#茶小屿全员涨薪#{fact}，{joy}" for fact, joy in said][:size], start=start, every=every)


def outrage(start=0, every=0.5):
    said = [
        f"#茶小屿被曝用过期原料#{view}，{anger}" for views in OPINIONS.values() for view in views for anger in _ANGER
    ]
    random.Random(0).shuffle(said)
    return posts(said, start=start, every=every)


def repost(of, text, author, minute, **more):
    (post,) = posts([text], start=minute, author=author)
    return replace(post, repost_of=of.id, **more)


def crisis():
    """The news is written by 云澜快讯. 苔痕 reposts it and is reposted twice, and one of those once more."""
    news = posts([f"#茶小屿被曝用过期原料#{NEWS}"] * 12, start=600)
    news[0] = replace(news[0], author="云澜快讯", id="5331146011919767", followers=90_000, verified=True, reposts=40)
    cascade = [
        repost(news[0], "都来看看", "苔痕", 602, followers=500, verified=False),
        repost(news[0], "不会吧//@苔痕:都来看看", "北窗", 603),
        repost(news[0], "转发了//@苔痕:都来看看", "半糖", 604),
        repost(news[0], "是真的//@北窗:不会吧//@苔痕:都来看看", "纸灯", 605),
    ]
    angry = [replace(post, region="广东" if number % 3 else "北京") for number, post in enumerate(outrage(610))]
    adverts = [replace(post, reposts=9000) for post in posts([ADVERT] * 3, start=615)]
    return in_order(praise(30), news, cascade, angry, adverts, posts(["南京东路的茶馆不错"] * 3, start=100))
