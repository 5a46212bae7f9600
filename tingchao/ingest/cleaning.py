"""Removes what Weibo adds to a post, and keeps what its author wrote.

Every repetition in these patterns is bounded or runs once, so cleaning takes linear time.
"""

import html
import re

# Weibo draws icons with plain letters: O is a link, L a video, 2 a place, c and d fold the text.
_NAME = r"[\w\-]{1,30}"
_MAY_START = r"(?:(?=[h/回@O网L我抱?展收.…2评查\[\s])|(?<!\S))"  # spares most characters the whole list below
_PLATFORM_TEXTS = "|".join(
    [
        r"https?://[!\"$-~]+",
        rf"(?://\s?|回复)@{_NAME}\s?[:：]",
        rf"@(?![A-Za-z0-9\-]{{1,30}}\.[a-z]{{2}}){_NAME}",  # but not an e-mail address
        r"O?\s?网页链接",
        r"(?:L\s?|(?<=\s))(?:[^\WL]|-){1,30}的(?:微博|秒拍)视频(?![一-鿿])",
        r"我在(?:这里)?[:：](?=\s?http)",
        r"^转发理由[:：]|^原始用户[:：] ?\S{0,40}|^转发内容[:：]",
        r"(?<=\s)原图\s{0,4}$",
        r"(?:(?<!\S)[^\s·]{1,10}·\S{1,30}\s{1,4})?(?<!\S)显示地图(?!\S)",
        r"抱歉，(?:此微博已被作者删除|由于作者设置|根据作者设置|作者已设置|该内容暂时无法查看)[^\n]{0,80}",
        r"\??(?:展开|收起)全文\s?[cd]?(?![A-Za-z])",
        r"(?:展开\s?c|收起\s?d)(?![A-Za-z])",
        r"(?:\.\.\.|…)\s?(?:全文|展开)\s?$",
        r"^2\n[^\n]{1,40}$",
        r"(?<![\dA-Za-z])2(?![号月日点年个人楼路期])[一-鿿]{2,8}·[^\s，。！？#]{1,30}\s?\Z",
        r"^[OL]$",
        r"O?(?:评论配图|查看图片)",
        r"\[组图共\d{1,2}张\]",
        r"\[(?!通报|辟谣|突发|快讯|曝光|投诉|求助|公告|通知|声明)"
        r"(?:[一-鿿]{1,6}|/?[a-z]{2,8}|666|[a-z]{1,4}[一-鿿]{1,3})\]",  # emoticons
    ]
)
_PLATFORM_TEXT = re.compile(f"{_MAY_START}(?:{_PLATFORM_TEXTS})", re.MULTILINE)
_STOCK_PHRASE = re.compile(r"(?<!\S)(?:[转轉][发發]微博|快转微博|[Rr]epost|分享图片|分享视频)[。.?]?(?!\S)")
_INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u200c\u200e\u200f\u202a-\u202e\u2060\ufeff\ue000-\uf8ff]")
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|nbsp|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
# Only the tags that Weibo's own pages write. Any other is something that the author typed.
_IS_HTML = re.compile(
    r"<br ?/?>|url-icon|surl-text|class=\"expand|sina(?:img|js)|href=['\"](?:/|[^'\"]{0,40}(?:weibo|t\.cn))"
)
_LINK_TAG = re.compile(r"<a\s[^<>]{0,2000}>|</a>")
_LAYOUT_TAG = re.compile(
    r"<br ?/?>|</span>|<span class=['\"](?:url-icon|surl-text|expand)['\"]>|<img\s(?=[^<>]{0,500}sina)[^<>]{0,1000}>"
)
_SUPER_TOPIC = re.compile(r"\ue627([^\s#]{1,30})超话")
_PADDING_IN_BRACKETS = re.compile(r"(?<=【) | (?=】)")


def clean(raw_text: str) -> str:
    """The author's words on one line. Hashtags and traditional characters stay as written.

    >>> clean("#云澜暴雨#2号线停了[泪]//@北窗:路上小心O网页链接")
    '#云澜暴雨#2号线停了 路上小心'
    """
    if not raw_text:
        return ""
    text = _LAYOUT_TAG.sub(" ", _LINK_TAG.sub("", raw_text)) if _IS_HTML.search(raw_text) else raw_text
    text = _SUPER_TOPIC.sub(r"#\1#", _ENTITY.sub(lambda entity: html.unescape(entity[0]), text))
    text = _INVISIBLE.sub("", text).replace("[超话]", "").strip()
    text = _STOCK_PHRASE.sub(" ", _PLATFORM_TEXT.sub(" ", text))
    return _PADDING_IN_BRACKETS.sub("", " ".join(text.split())).replace("【】", "").strip()


def with_original(text: str, original: str) -> str:
    """A repost's words, then those of the post that it passes on, which tell what a short comment is about.

    >>> with_original("同问", "素面涨价了"), with_original("", "素面涨价了")
    ('同问 素面涨价了', '素面涨价了')
    """
    return text if original in text else f"{text} {original}".lstrip()
