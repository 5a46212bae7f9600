"""Removes what Weibo adds to a post, and keeps what its author wrote.

Every repetition in these patterns is bounded or runs once, so cleaning takes linear time.
"""

import html
import re

from tingchao.text.patterns import RarePattern
from tingchao.text.reposts import NAME, STOCK_PHRASE

# Weibo draws icons with plain letters: O is a link, L a video, 2 a place, c and d fold the text.
_VIDEO = r"(?:微博|秒拍|快手|酷燃|共创)(?:视频|直播)"
_VIDEO_OF = rf"\s?(?:[^\WL]|[\-·*（）()]){{1,30}}的{_VIDEO}"
_ICON = r"(?<![A-Za-z\d_^*、/‑\-大小老阿])"  # what comes before makes the letter part of a word or a face
_NOT_A_TITLE = r"(?![型形泡记血圈字码号级姓某的了是和与或及就都也们点]|先生|女士|同学|小姐|老师)"
_MEASURES = (
    "[号月点年个人楼路期岁例名位次种条只件份元块亿千百倍分秒小米斤公层级代季集部场届批轮家所辆架艘本篇章首杯瓶盒箱袋"
    "碗片颗粒支根套间栋座项类款折比对组队孩胎线站度星起死伤男女]|天(?![津水门])|台(?![州北山中南湾])|张(?![家掖])|"
    "日(?![照喀本])|周(?!口)|万(?![宁州])|包(?!头)"
)
_PLACE = rf"2(?!{_MEASURES})"
_PLATFORM_TEXTS = "|".join(
    [
        r"(?:https?|(?=://[\w\-]{1,30}\.))://[!\"$-~]+",
        rf"(?:/{{2,6}}\s?|回复\s?|\ART\s)@{NAME}\s?[:：]",
        r"(?<![A-Za-z.])t\.cn/[A-Za-z0-9]{6,8}",
        rf"[（(](?:分享自[^()（）]{{0,40}}|来自\s?(?:@{NAME}|\w{{1,12}}客户端)\s?)[)）]",
        rf"(?://\s?)?@(?![A-Za-z0-9\-]{{1,30}}\.[a-z]{{2}}){NAME}",  # but not an e-mail address
        r"(?<![(（*>/:])/{2,8}(?=[【#]|分享网易)|(?<![(（*>/])/{4,8}(?=[一-鿿A-Za-z])|//@?[:：]",
        rf"(?<=[。！？?#]){_PLACE}[一-鿿]{{2,5}}(?=O?网页链接)",
        r"(?:O\s?)?网页链接",
        rf"{_ICON}O\s?(?:绿洲|抽奖详情|微博(?:问答|抽奖平台|剧集榜|投票)|应用宝官网|查看详情)(?![一-鿿])\??",
        r"(?<!\S)抽奖详情\s{0,4}\Z",
        r"我在(?:这里)?[:：](?=\s?http)",
        r"(?:(?:\.\.\.|…)\s?全文\s{0,4}|(?<=\s)原图\s{0,4})?转发理由[:：]|^原始用户[:：] ?\S{0,40}|^转发内容[:：]",
        rf"(?<=\s)原始用户[:：] ?{NAME}\s{{0,4}}转发内容[:：]|\A转发了\s@?{NAME}\s{{1,4}}的微博[:：]",
        r"赞\[\d{1,9}\]\s{0,2}(?:原文)?转发\[\d{1,9}\]\s{0,2}(?:原文)?评论\[\d{1,9}\](?:\s{0,2}收藏)?",
        r"\A(?:我?发[布表]了(?:头条文章|博文)|分享网易新闻)[:：]?(?=\s?《)",
        r"(?<=\s)原图\s{0,4}$",
        r"抱歉，(?:此微博已被作者删除|由于作者设置|根据作者设置|作者已设置|该内容暂时无法查看)[^\n]{0,80}",
        r"\??(?:展开|收起)全文\s?[cd]?(?![A-Za-z])",
        r"(?:展开\s?c|收起\s?d)(?![A-Za-z])",
        r"(?:\.\.\.|…)\s?(?:全文(?![一-鿿：:，,])|展开\s?$)",
        r"^2\n[^\n]{1,40}$",
        rf"(?<![\dA-Za-z]){_PLACE}[一-鿿]{{2,8}}·[^\s，。！？#]{{1,30}}\s?\??\Z",
        r"^[OL]$",
        r"O?(?:评论配图|查看图片)",
        r"\[组图共\d{1,2}张\]",
        r"\[(?!通报|辟谣|突发|快讯|曝光|投诉|求助|公告|通知|声明)"  # emoticons, of Weibo, WeChat and others
        r"(?:[一-鿿]{1,7}|[一-鿿]{1,5}[A-Za-z]{1,5}[一-鿿]{0,4}|[a-z]{1,4}[一-鿿]{1,3}|/?[a-z]{2,8}|(?:[A-Z][a-z]{1,9}){1,2}"
        r"|[a-z一-鿿]{1,8}_[\w]{1,8}|666|OK|NO)\]",
        # The title of a link or a video is about the post's subject, so only its icon goes.
        rf"{_ICON}(?!(?<=[一二九零])O[一二三四五六七八九年])O{_NOT_A_TITLE}"
        r"(?=[一-鿿](?:[一-鿿]\S|\S{4})|[【《“「#][^\s#]|\d\d|\d-\d|\d月|[14-9][一-鿿])",
        r"(?<=[》』】])O(?= \S{4})",
        rf"(?<=[#。！？?》|])L{_NOT_A_TITLE}(?=[一-鿿]{{2}}\S{{3}})",
    ]
)
_PLATFORM_TEXT = RarePattern(r"ht:/回@RO网L我抱?展收.…2评查转原抽发分（(赞\[", _PLATFORM_TEXTS, re.MULTILINE)
_CAPTION = re.compile(
    "|".join(
        [
            rf"(?<![A-Za-z\d])(?:{_PLACE}[一-鿿]{{2,5}})?L{_VIDEO_OF}(?!号)|L{_VIDEO_OF}(?![一-鿿])",
            rf"(?<=[\s。！？!?~～#】》）])(?:[^\WL]|[\-·]){{1,30}}的{_VIDEO}(?=[\s?.]|\Z|#[^\s#])",
            rf"(?:用户\d{{6,12}}的{_VIDEO}|的{_VIDEO}(?=\?|#[^\s#]{{1,40}}#))",
            rf"(?<![^\s。！？?])L?{_VIDEO}(?:\s\.)?(?![^\s?])",
            r"(?:(?<!\S)[^\s·]{1,10}·\S{1,30}\s{1,4})?(?<!\S)显示地图(?!\S)",
        ]
    )
)
_CAPTION_WORD = RarePattern("微秒快酷共显", f"{_VIDEO}|显示地图")  # a caption, which can begin with any name, has one
# A bare city ends the text, and stands apart or before the zero-width space that Weibo adds, which GBK turns into "?".
_CITY = re.compile(
    rf"(?:(?<=[\s。！？!?~～…#】）]){_PLACE}[一-鿿]{{2,5}}|(?<![\dA-Za-z.第]){_PLACE}[一-鿿]{{2,5}}(?=\s?[?\u200b]))"
    r"(?<![吗呢吧了啊么的嘛呀])[\s?\u200b]{0,4}\Z"
)
_FIRST_ITEM = re.compile(rf"(?<![\d.第])1(?!{_MEASURES})[一-鿿]")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\ufeff\ue000-\uf8ff]")
_ENTITY = re.compile(
    r"&(?:amp|lt|gt|quot|apos|nbsp|[mn]dash|hellip|middot|[lr][ds]quo|#\d{1,7}|#x[0-9a-fA-F]{1,6});|&#xe[0-9a-f]{3}"
)
# Only the tags that Weibo's own pages write. Any other is something that the author typed.
_IS_HTML = re.compile(
    r"<br ?/?>|url-icon|surl-text|class=\"expand|sina(?:img|js)|href=['\"](?:/|[^'\"]{0,40}(?:weibo|t\.cn))"
)
_LINK_TAG = re.compile(r"<a\s[^<>]{0,2000}>|</a>")
_LAYOUT_TAG = re.compile(
    r"<br ?/?>|</span>|<span class=['\"](?:url-icon|surl-text|expand)['\"]>|<img\s(?=[^<>]{0,500}sina)[^<>]{0,1000}>"
)
_SUPER_TOPIC = re.compile(r"\ue627([^\s#]{1,30})超话")
_PADDING_IN_BRACKETS = re.compile(" (?:(?<=【 )|(?=】))")


def clean(raw_text: str) -> str:
    """The author's words on one line. Hashtags and traditional characters stay as written.

    >>> clean("#云澜暴雨#2号线停了[泪]//@北窗:路上小心O网页链接")
    '#云澜暴雨#2号线停了 路上小心'
    """
    if not raw_text:
        return ""
    text = _LAYOUT_TAG.sub(" ", _LINK_TAG.sub("", raw_text)) if _IS_HTML.search(raw_text) else raw_text
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
    text = _SUPER_TOPIC.sub(r"#\1#", text) if "\ue627" in text else text
    if "2" in text[-12:] and (city := _CITY.search(text, max(len(text) - 12, 0))) and not _FIRST_ITEM.search(text):
        text = text[: city.start()]
    text = _INVISIBLE.sub("", text).replace("[超话]", "").replace("[话题]#", "#").replace("[地点]#", "#").strip()
    text = _CAPTION.sub(" ", text) if _CAPTION_WORD.occurs_in(text) else text
    text = STOCK_PHRASE.sub(" ", _PLATFORM_TEXT.sub(" ", text))
    return _PADDING_IN_BRACKETS.sub("", " ".join(text.split())).replace("【】", "").strip()


def with_original(text: str, original: str) -> str:
    """A repost's words, then those of the post that it passes on, which tell what a short comment is about.

    >>> with_original("同问", "素面涨价了"), with_original("", "素面涨价了")
    ('同问 素面涨价了', '素面涨价了')
    """
    return text if original in text else f"{text} {original}".lstrip()
