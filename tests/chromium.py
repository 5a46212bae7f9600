"""A headless browser that does not call home."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = "--no-sandbox --disable-gpu --disable-quic --disable-background-networking --disable-component-update"


@contextmanager
def chromium(needs):
    needs("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS.split())
