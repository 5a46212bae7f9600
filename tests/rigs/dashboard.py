"""A reader of the dashboard, in headless Chromium."""

import csv
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

DESKTOP = {"viewport": {"width": 1400, "height": 900}}
PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=90_000)  # it only ends a test that hangs


class Visitor:
    def __init__(self, page, origin):
        self.page, self.complaints = page, []
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("console", self._hear)
        page.on("request", lambda request: request.url.startswith(origin) or self.complaints.append(request.url))

    def _hear(self, said):
        """A refused request is for the test to judge. Any other error, such as a breach of policy, is not."""
        if said.type == "error" and "Failed to load resource" not in said.text:
            self.complaints.append(said.text)

    def open(self, address):
        response = self.page.goto(address)
        self.settle()
        return response

    def settle(self):
        """Until the page has come and its charts are drawn."""
        expect(self.page.locator("body[aria-busy], .chart:not([data-width])")).to_have_count(0)

    def follow(self, name):
        self.page.get_by_role("link", name=name, exact=True).first.click()
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).first.click()
        self.settle()

    def texts(self, selector):
        return [text.strip() for text in self.page.locator(selector).all_text_contents()]

    def traces(self, chart):
        return self.page.locator(f"#chart-{chart}").evaluate("(chart) => chart.data")

    def download(self, name):
        """A CSV file's rows."""
        self.page.get_by_text("Download", exact=True).click()
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name=f"{name} CSV").click()
        self.page.keyboard.press("Escape")
        with Path(started.value.path()).open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))


@contextmanager
def visiting(browser, server, device=DESKTOP):
    with browser.new_context(base_url=server.url, timezone_id="America/Lima", **device) as context:
        visitor = Visitor(context.new_page(), server.url)
        yield visitor
        assert not visitor.complaints, visitor.complaints
