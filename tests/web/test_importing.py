"""A file is dropped on an empty dashboard, corrected and loaded."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from rigs.dashboard import PHONE, visiting
from rigs.processes import Server

MARKUP = "<img src=x onerror=alert(1)>"
ROWS = [f"{n},#东桥封闭#请绕行{n},路人{n},2026-03-02 09:{n:02}" for n in range(1, 13)]
TABLE = "\n".join([f"id,{MARKUP},来源账号,时间", *ROWS, "13,忘了时间,路人,某天", ""])
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    inbox = tmp_path_factory.mktemp("inbox")
    with Server("--data", tmp_path_factory.mktemp("data"), "--encoder", "none", "--follow", inbox) as started:
        started.inbox = inbox
        yield started.become()
        assert "Traceback" not in started.log


def test_empty_dashboard_takes_a_file_whose_columns_are_corrected(browser, server):
    Path("抓取.csv").write_text(TABLE, encoding="gbk")
    with visiting(browser, server, PHONE) as visitor:
        page = visitor.page
        visitor.open("/")
        page.locator("#board input[type=file]").set_input_files("抓取.csv")
        expect(page.locator("#failure")).to_contain_text("没有找到正文列")
        expect(page.locator("#load")).to_be_disabled()
        assert visitor.texts("#time_column :checked, #author_column :checked") == ["时间", "来源账号"]
        page.locator("#text_column").select_option(MARKUP)
        expect(page.locator("#sample .post p").first).to_have_text("#东桥封闭#请绕行1")
        page.locator("#id_column").select_option("-")
        page.wait_for_url("**id_column=-*")
        assert "无法识别时间 '某天'" in visitor.texts("#rejects")[0] and server.status["posts"] == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        visitor.press("开始导入")
        expect(page.locator("#stage")).to_have_text("导入完成")
        assert visitor.texts("#figures dd") == ["13", "12", "0", "1"]
        assert visitor.texts(".reject small, .reject code") == ["抓取.csv 第 14 行", "13,忘了时间,路人,某天"]
        visitor.follow("前往热榜")
        assert visitor.texts(".board .name a, td.posts") == ["东桥封闭", "12"]
    assert all(len(post["id"]) > 2 for post in server.get("/api/posts"))


def test_file_that_is_dropped_again_adds_nothing_and_one_can_be_discarded(browser, server):
    with visiting(browser, server) as visitor:
        visitor.open("/alerts?lang=en")
        visitor.page.evaluate(DROP, ["again.csv", TABLE.replace(f"id,{MARKUP}", "序,内容")])
        visitor.press("Load the file")
        expect(visitor.page.locator("#stage")).to_have_text("Loaded")
        assert visitor.texts("#figures dd") == ["13", "0", "12", "1"]
        visitor.page.evaluate(DROP, ["page.csv", "<html>"])
        expect(visitor.page.locator("#failure")).to_contain_text("it is a web page")
        address = visitor.page.url
        visitor.press("Discard")
        assert visitor.texts("#files .entry a") == ["again.csv", "抓取.csv"]
        assert server.http.get(address).status_code == 404


def test_file_that_breaks_beyond_its_sample_stores_nothing_and_can_be_corrected(server):
    table = "内容,时间\n" + "".join(f"第{n}条,2026-03-02 10:00\n" for n in range(300)) + "刚到,5分钟前\n"
    address = server.http.post("/uploads?name=late.csv", content=table).json()["address"]
    server.http.post(address, json={}).raise_for_status()
    server.wait_for(lambda: "请填写抓取时间" in server.http.get(address).text)
    assert server.status["posts"] == 12
    server.http.post(address, json={"reference_time": "2026-03-02T10:30"}).raise_for_status()
    server.reach(313)


def test_board_tells_of_a_followed_file_that_cannot_be_read(browser, server):
    (server.inbox / "a.csv").write_text("内容,时间\n刚到,5分钟前\n", encoding="utf-8")
    with visiting(browser, server) as visitor:
        visitor.open("/")
        visitor.follow("查看原因")
        assert "a.csv：第 2 行的 时间 列" in visitor.texts("#folder .problem")[0]
