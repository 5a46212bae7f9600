"""Counts the posts whose cleaned text still holds boilerplate, by kind.

    python benchmarks/boilerplate.py FILE [--show KIND]

The patterns are loose and owe nothing to the cleaner's, so they also count some real words. `--show` prints the hits.
"""

import argparse
import re

from tingchao.core.post import Post
from tingchao.ingest.files import read_file

KINDS = {
    "emoticon": r"\[[^\[\]\s]{1,10}\]",
    "link icon": r"(?<![A-Za-z])O ?[一-鿿【《“#\d]",
    "stock link": r"网页链接|抽奖详情|O绿洲|微博问答",
    "address": r"://|t\.cn",
    "place": r"(?<!\d)2[一-鿿]{2,6}(·\S+)?\W*$",
    "video caption": r"(微博|秒拍|快手|酷燃|共创)(视频|直播)(?!号)|(?<![A-Za-z\d])L[一-鿿]{3}",
    "mention or chain": r"@|//",
    "repost label": r"转发理由|原始用户|转发内容|转发微博",
    "fold": r"(展开|收起|\.\.\.|…)全文",
    "shared from": r"[（(](分享自|来自)|发[布表]了(头条文章|博文)",
    "entity": r"&#?\w{2,7};",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--show", choices=KINDS)
    arguments = parser.parse_args()
    texts = [post.text for post in read_file(arguments.file) if isinstance(post, Post)]
    if arguments.show:
        for found in filter(None, (re.search(KINDS[arguments.show], text) for text in texts)):
            print(found.string[max(found.start() - 20, 0) : found.end() + 20])
        return
    for kind, pattern in (KINDS | {"any": "|".join(KINDS.values())}).items():
        print(f"{kind:18}{sum(bool(re.search(pattern, text)) for text in texts):6,}")
    print(f"{'posts':18}{len(texts):6,}")


if __name__ == "__main__":
    main()
