"""A document as Markdown. Charts become sparklines and tables."""

import re
from collections.abc import Iterable, Sequence

from tingchao.core.timeline import sparkline
from tingchao.reports.documents import blocks
from tingchao.reports.wording import words
from tingchao.text.display import one_line

_MARKUP = re.compile(r"[\\`*_\[\]<>|~&$]|^[#+=-]|(?<=\s)#(?=#*$)")
_NUMBERED = re.compile(r"^(\d+)([.)])(?=\s|$)")


def as_markdown(document: blocks.Document) -> str:
    say = words(document.language)
    parts = (_block(block, say["colon"], say["source"]) for block in document.blocks)
    return "\n\n".join([f"# {_text(document.title)}", *parts]) + "\n"


def _block(block: blocks.Block, colon: str, source: str) -> str:
    match block:
        case blocks.Heading(text, level):
            return f"#{'#' * level} {_text(text)}"
        case blocks.Paragraph(text):
            return _opening(text)
        case blocks.Bullets(items):
            return "\n".join(f"- {_opening(item)}" for item in items)
        case blocks.Quote(role, byline, text, link):
            lead, tail = f"**{_text(role)}** " if role else "", f" [{source}]({link})" if link else ""
            return f"> {lead}{_text(colon.join(filter(None, (byline, text))))}{tail}"
        case blocks.Curve(_, caption):
            return f"{_cell(block)} {_text(caption)}"
        case blocks.Table(headers, rows, layout):
            return _table(headers, rows, layout)
        case blocks.Columns(title, labels):
            rows = [(one.name, blocks.Curve(one.values, ""), f"{sum(one.values):,}") for one in block.series]
            return _table([title, f"{labels[0]} – {labels[-1]}", ""], rows, "llr")
        case blocks.Bars(title, bars):
            return _table([title, ""], [(bar.name, bar.text) for bar in bars], "lr")


def _table(headers: Sequence[str], rows: Iterable[Sequence[str | blocks.Curve]], layout: str) -> str:
    rule = "|" + "".join("--:|" if column == "r" else "---|" for column in layout)
    head, *body = (f"| {' | '.join(map(_cell, row))} |" for row in (headers, *rows))
    return "\n".join([head, rule, *body])


def _cell(value: str | blocks.Curve) -> str:
    return _text(value) if isinstance(value, str) else f"`{sparkline(list(value.values))}`"


def _opening(text: str) -> str:
    return _NUMBERED.sub(r"\1\\\2", _text(text))


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text).strip())
