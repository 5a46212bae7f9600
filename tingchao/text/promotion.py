"""Tells adverts, and posts that are stuffed with other subjects' hashtags. They are counted, but speak for nobody."""

import re
from typing import Literal

from tingchao.text.folding import body, fold, hashtags, terms
from tingchao.text.patterns import RarePattern

Mark = Literal["advert", "stuffed"]

# Any one of these asks the reader to buy, to make contact or to enter a lottery.
_SOLICITING = RarePattern(
    r"加\+➕私薇威扣q领下点戳链附复关转评抽招诚代刷带跟内出欢快赶元专",
    r"(?:加|\+|➕)我?\s?(?:v|vx|wx|微信?|薇|威信?|qq|q群)\s?(?:[:号]|[a-z\d_-]{5})|(?:薇信|威信|扣扣):|qq?群:?\s?\d{6}"
    r"|私(?:信|聊|我)我?(?:下单|购买|领取?|咨询|询价|了解|获取|进群)|领券(?:下单|购买|立减|后)"
    r"|(?:点击?|戳)(?:下方|主页|评论区)?链接(?:下单|购买|领|抢)|链接(?:在|见|放)(?:评论|置顶)|附🔗|复制(?:口令|这条信息)"
    r"|(?:关注|转发|评论|转评赞|评\+赞)[^。!\n]{0,30}(?:[抽揪捞]\s?[\d一两二三四五六十]+\s?[位个名人]|送出?[\d一两三五十]+[份件台个])"
    r"|(?:招|诚招)(?:代理|兼职)|刷单(?:返|赚|兼职)|带你(?:们|加倍)*(?:赚|回本|翻倍)|内线[群裙]|出金已?(?:顺利|成功)?到账"
    r"|欢迎(?:选购|订购|抢购|垂询|来电咨询)|[快赶][来快紧](?:抢购|下单|入手|报名)"
    r"|元券】|专享限时领券",
)
# Each is also used in news and in complaints, so it takes several.
_SELLING = RarePattern(
    r"包秒限特优折\d一二三四五六七八九券到活立满买福好现代可抢下购旗直扫私咨报名仅免等快速别手点",
    r"包邮|秒杀|限时|特价|特惠|优惠券?|折扣|[\d一二三四五六七八九]折|券后|到手价|活动价|立减|满\d+减|买一送一|福利|好价|现货|代购|代出"
    r"|可刀|抢购|下单|购买链接|旗舰店|直播间|扫码|私信|咨询|报名|名额|仅需|仅售|免费[领送]|等你来|快来|速来|别错过|手慢无|点击",
)
_FEWEST_SELLING = 3
_TRADING_TIP = re.compile("多单|空单|做[多空]|止[损盈]|实盘|带单|跟单|跟上|点位|入场|进场|出金|落袋|低多|高空|回踩")
_FEWEST_TIPS = 2
_REPORTING = re.compile("记者|辟谣|回应|反映|警方|不实|投诉|诈骗")  # news of an offer quotes it too
# The platform's own campaigns and channels, which ride along with any subject.
_GENERIC_TAG = re.compile(
    "微博|超话|计划|创作|共创|热点|热搜|科普|星拍|时刻|打卡|日常|分享|精选|大会|活动|季$|[a-z]{6}"
)
_SHORTEST_SUBJECT = 5  # a shorter hashtag is a name or a genre, which need not be in the text
_FEWEST_STRAYS = 2


def mark_of(text: str, *, is_negative: bool = False) -> Mark | None:
    """Someone who complains of an offer quotes its words, so a negative post is never an advert.

    >>> mark_of("新茶到了，加微信 abc123 下单"), mark_of("限时特价的茶，下单后没发货", is_negative=True)
    ('advert', None)
    >>> mark_of("免洗消毒液【20元券】"), mark_of("云澜发放20元券，提振消费")
    ('advert', None)
    >>> mark_of("#云澜地铁停运# #屈橹笙宣布退赛# #青川岭发生地震# 地铁停了")
    'stuffed'
    """
    opening = body(text).lower().replace("：", ":")
    if not is_negative and _is_advert(opening):
        return "advert"
    return "stuffed" if text.count("#") > 2 * _FEWEST_STRAYS and _strays(text) >= _FEWEST_STRAYS else None


def _is_advert(opening: str) -> bool:
    selling, tips = set(_SELLING.findall(opening)), set(_TRADING_TIP.findall(opening))
    has_signs = len(selling) >= _FEWEST_SELLING or len(tips) >= _FEWEST_TIPS or _SOLICITING.occurs_in(opening)
    return bool(has_signs and not _REPORTING.search(opening))


def _strays(text: str) -> int:
    """How many subjects its hashtags name beside its own. Those that share a term are one subject."""
    tags = [tag for tag in map(fold, hashtags(text)) if not _GENERIC_TAG.search(tag)]
    if sum(len(tag) >= _SHORTEST_SUBJECT for tag in tags) <= _FEWEST_STRAYS:
        return 0
    said = set(terms(fold(body(text))))
    subjects: list[tuple[set[str], bool]] = []  # each one's terms, and whether it has a long hashtag
    for tag in tags:
        own = set(terms(tag))
        kin = [subject for subject in subjects if subject[0] & own]
        is_long = len(tag) >= _SHORTEST_SUBJECT or any(is_long for _, is_long in kin)
        subjects = [subject for subject in subjects if subject not in kin] + [
            (own.union(*(t for t, _ in kin)), is_long)
        ]
    unsaid = [is_long for own, is_long in subjects if not own & said]
    return sum(unsaid) - (len(unsaid) == len(subjects))
