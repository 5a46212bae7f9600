from dataclasses import replace

import pytest

from formats import RELEASED, assert_exports_are_as_frozen, thaw
from stores import run, stored
from streams import posts, texts
from tingchao.storage.migrations import FORMAT_VERSION


def test_every_earlier_format_is_frozen():
    assert set(range(1, FORMAT_VERSION)) <= set(RELEASED)


@pytest.mark.parametrize("version", RELEASED)
def test_directory_opens_whole_and_goes_on(version, tmp_path):
    assert_exports_are_as_frozen(thaw(version, tmp_path))
    named = next(topic for topic in stored(tmp_path)["topics"] if topic["label"] == "地铁进水")
    later = posts(texts("metro_flood", 10, skip=100), start=110) + posts(["蓝莓酱里吃出了玻璃渣"], start=120)
    assert run(tmp_path, [replace(post, id=f"later-{post.id}", parent="1") for post in later]).new == 11
    tables = stored(tmp_path)
    assert next(topic["posts"] for topic in tables["topics"] if topic["id"] == named["id"]) >= named["posts"] + 8
    assert tables["alerts"][-1]["watch"] == "异物"
    assert {post["id"][:6] == "later-" for post in tables["posts"] if post["parent"] == "1"} == {True}


@pytest.mark.parametrize("version", RELEASED)
def test_story_that_was_pushed_before_the_upgrade_is_not_pushed_again(version, tmp_path):
    def pushed():
        return [row for row in stored(tmp_path)["messages"] if row["severity"] != "low" and not row["watch"]]

    thaw(version, tmp_path)
    known = pushed()
    flood = next(topic["story"] for topic in stored(tmp_path)["topics"] if topic["label"] == "地铁进水")
    assert flood in {message["story"] for message in known}
    later = posts(texts("metro_flood", 20, skip=100), start=110) + posts(
        ["#东桥封闭#请绕行"] * 20, start=130, every=0.1
    )
    run(tmp_path, [replace(post, id=f"later-{post.id}") for post in later])
    (new,) = pushed()[len(known) :]
    assert new["story"] not in {message["story"] for message in known}
