"""How a post names its source. Each pattern captures the name, and is one that ClickHouse understands too.

>>> import re
>>> text = "据云澜晚报8月3日报道，地铁停运（北窗新闻） 来源：云澜发布"
>>> [name for pattern in CITATIONS for name in re.findall(pattern, text)]
['云澜晚报', '云澜发布', '北窗新闻']
"""

_LETTER = "[一-鿿A-Za-z0-9·_-]"
_WHEN = r"(?:\s?(?:[0-9]+[年月日号]|[今昨近][日天]|此前|日前|最新|独家|当地时间|[上下]午|晚间|的))*\s?"
_OUTLET = "(?:新闻|报|网|社|财经|视频|周刊|卫视|电视台|广播|发布|在线|频道|资讯|TV)"

CITATIONS = (
    f"(?:^|[^数证依占票]|综合|援引)据\\s?[@《“]?({_LETTER}{{2,14}}?)[》”]?{_WHEN}(?:报道|消息|通报|披露)",
    f"(?:来源|来源于|转自|via)\\s?[:：|丨@]\\s?@?(?:综合)?({_LETTER}{{2,14}})",
    f"[（(]@?(?:综合|据)?({_LETTER}{{1,10}}{_OUTLET})(?:记者[^）)]{{0,12}})?[）)]",
)
VIDEO = f"(?:^|[\\s。！？#】）)])L?({_LETTER}{{2,20}})的微博视频"
CLUES = ("据", "来源", "转自", "via", "（", "(", "的微博视频")  # a text without any is not worth the patterns
# These name nobody.
VAGUE = (
    "媒体?$|^(?:网络|网友|网传|互联网|微博|官网|视频|新闻$|公开|相关|官方|此前|最新|知情|悉|了解"
    "|多[家方个]|[0-9]+[年月日])"
)
