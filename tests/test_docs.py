"""The manual holds together: its links lead somewhere, and its two languages give the same commands."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings, with a number on each repeat."""
    parsed, seen = tokens(page), Counter()
    for heading in (parsed[at + 1] for at, token in enumerate(parsed) if token.type == "heading_open"):
        slug = re.sub(r"[^\w\- ]", "", "".join(part.content for part in heading.children)).lower().replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def broken_links(page):
    parts = [part for token in tokens(page) for part in token.children or ()]
    links = [unquote(link) for part in parts if (link := part.attrs.get("href") or part.attrs.get("src"))]
    return [link for link in links if not urlsplit(link).scheme and not resolves(page, link)]


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def commands(page):
    """The lines of its shell, Python, TOML and plain blocks, without their comments."""
    blocks = [token.content for token in tokens(page) if token.type == "fence" and token.info != "csv"]
    return [re.sub(r"\s+# .*", "", line) for block in blocks for line in block.splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "# `run`, 上手\n\n```sh\n# comment\n```\n\n[a](#run-上手) [b](page.md#comment) ![c](gone.png)\n\n"
        "| d |\n|---|\n| [d](gone.md) [e](https://example.com/gone.md) |\n",
        encoding="utf-8",
    )
    assert broken_links(page) == ["page.md#comment", "gone.png", "gone.md"]


@pytest.mark.parametrize("name", ["README", "docs/analyst"])
def test_both_languages_give_the_same_commands(name):
    english = commands(ROOT / f"{name}.md")
    assert any(line.startswith("tingchao run") for line in english)
    assert commands(ROOT / f"{name}.zh.md") == english
