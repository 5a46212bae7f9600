"""Makes tuning posts look like a crawl for one keyword, in which unrelated posts share a vocabulary."""

from dataclasses import replace

# Invented themes. The first word of each is the keyword, and the others are ever rarer.
THEMES = [
    "灰斑叶枯病 病害 果园 防治 云澜 新增 确认 农药 喷洒 隔离带 专家组 果农 检测 蔓延 加油 物资 苗木 感染 一线 封园",
    "禾谷坊 超市 门店 员工 顾客 服务 老板 价格 排队 商品 品质 会员 购物 口碑 零售 工资 自营 网红 代购 开业",
    "星砾汽车 新能源 车主 续航 智能驾驶 电池 充电 发布会 订单 交付 试驾 销量 降价 座舱 底盘 雷达 车型 工厂 售后 提车",
]


def keyword_crawl(posts, searches, rng):
    """Some of the posts, with a theme's words put into each. Most such crawls are sparse, and mostly chatter."""
    words, with_keyword = rng.choice(THEMES).split(), rng.choice((0.4, 0.7, 1.0))
    weights, share = [1 / rank for rank in range(1, len(words))], rng.choice((0.03, 0.15))
    kept = {title for title in sorted({t for post in posts for t in searches[post.id]}) if rng.random() < share}
    crawl = []
    for post in posts:
        if kept.issuperset(searches[post.id]):
            clauses = post.text.split("，")
            themed = rng.choices(words[1:], weights, k=1 + min(len(post.text) // 20, rng.randint(0, 8)))
            for word in [*words[: rng.random() < with_keyword], *themed]:
                place = rng.randrange(len(clauses))
                clauses[place] = word + clauses[place]
            crawl.append(replace(post, text="，".join(clauses)))
    return crawl
