"""A document for Word, with its own headings, tables and charts."""

import io
import re
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor

from tingchao.core.timeline import sparkline
from tingchao.reports.charts import theme
from tingchao.reports.charts.text import text_width
from tingchao.reports.documents import blocks
from tingchao.reports.documents.word_charts import add_chart
from tingchao.reports.wording import words
from tingchao.text.display import printable

_MARGIN, _WIDTH = Cm(2.5), Cm(16)  # on A4
_CELL_POINTS, _CELL_PADDING = 9, 16
_CURVE_STEPS = 12  # each is a character
_NOT_IN_XML = re.compile("[\ufffe\uffff]")
# Each style's Chinese font, its size, colour and weight, and the points before and after it.
_STYLES = {
    "Normal": ("宋体", 11, theme.INK, False, 0, 6),
    "Title": ("黑体", 20, theme.INK, True, 0, 8),
    "Heading 1": ("黑体", 14, theme.ACCENT, True, 16, 6),
    "Heading 2": ("黑体", 11, theme.INK, True, 10, 3),
    "Quote": ("楷体", 10.5, theme.INK, False, 0, 5),
    "Caption": ("宋体", 9, theme.QUIET, True, 6, 2),
    "Note": ("宋体", 9, theme.QUIET, False, 2, 4),
    "Cell": ("宋体", _CELL_POINTS, theme.INK, False, 2, 2),
}


def as_word(document: blocks.Document) -> bytes:
    word, file = _blank(document), io.BytesIO()
    word.add_heading(_text(document.title), 0)
    for block in document.blocks:
        _add(word, block, words(document.language)["source"])
    word.save(file)
    return file.getvalue()


def _blank(document: blocks.Document) -> Any:
    word: Any = docx.Document()
    about = word.core_properties
    about.title, about.author, about.comments, about.last_modified_by = _text(document.title)[:255], "", "", ""
    about.created = about.modified = datetime.now(UTC)
    page = word.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    for name, (chinese, size, colour, is_bold, before, after) in _STYLES.items():
        style = word.styles[name] if name in word.styles else word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.italic = "Calibri", Pt(size), is_bold, False
        font.color.rgb = RGBColor.from_string(colour[1:])
        style.element.rPr.rFonts.attrib.clear()  # or the fonts of the theme would win
        for script, family in {"ascii": "Calibri", "hAnsi": "Calibri", "eastAsia": chinese}.items():
            style.element.rPr.rFonts.set(qn(f"w:{script}"), family)
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), 1.15
    word.styles["Quote"].paragraph_format.left_indent = Cm(0.75)
    word.styles["Quote"].paragraph_format.keep_together = True
    word.styles["Caption"].paragraph_format.keep_together = True
    for border in word.styles["Table Grid"].element.xpath(".//w:tblBorders/*"):
        border.set(qn("w:color"), theme.RULE[1:])
    footer = page.footer.paragraphs[0]
    footer.style, footer.alignment = "Note", WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("fldSimple", instr="PAGE"))
    return word


def _add(word: Any, block: blocks.Block, source: str) -> None:
    match block:
        case blocks.Heading(text, level):
            word.add_heading(_text(text), level)
        case blocks.Paragraph(text, style):
            run = word.add_paragraph(style="Note" if style == "quiet" else None).add_run(_text(text))
            run.bold = style in ("strong", "trouble") or None
        case blocks.Bullets(items):
            for item in items:
                word.add_paragraph(_text(item), "List Bullet")
        case blocks.Quote():
            _add_quote(word.add_paragraph(style="Quote"), block, source)
        case blocks.Curve(_, caption):
            word.add_paragraph(f"{_cell(block)}  {_text(caption)}", "Note")
        case blocks.Table():
            _add_table(word, block)
        case blocks.Columns(title) | blocks.Bars(title):
            add_chart(word.add_paragraph(f"{_text(title)}\n", "Caption"), block, _WIDTH)


def _add_quote(paragraph: Any, quote: blocks.Quote, source: str) -> None:
    paragraph.add_run(f"{_text(quote.text)}\n" if quote.text else "")
    byline = paragraph.add_run(_text(f"— {' · '.join(filter(None, (quote.role, quote.byline)))}  "))
    byline.font.size, byline.font.color.rgb = Pt(9), RGBColor.from_string(theme.QUIET[1:])
    if quote.link:
        link, run = _element("hyperlink"), paragraph.add_run(source)
        run.font.size, run.font.color.rgb, run.underline = Pt(9), RGBColor.from_string(theme.ACCENT[1:]), True
        link.set(qn("r:id"), paragraph.part.relate_to(quote.link, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
        link.append(run.element)
        paragraph._p.append(link)


def _add_table(word: Any, block: blocks.Table) -> None:
    texts = [list(map(_cell, row)) for row in (block.headers, *block.rows)]
    table = word.add_table(len(texts), len(block.layout), "Table Grid")
    table.autofit = False
    widths = _widths(texts, block.layout)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for number, (row, values) in enumerate(zip(table.rows, texts, strict=True)):
        row._tr.get_or_add_trPr().extend([_element("cantSplit"), *([] if number else [_element("tblHeader")])])
        for cell, value, width, kind in zip(row.cells, values, widths, block.layout, strict=True):
            cell.width, cell.vertical_alignment = width, WD_CELL_VERTICAL_ALIGNMENT.CENTER
            if not number:
                cell._tc.tcPr.insert(1, _element("shd", val="clear", fill=theme.GRID[1:]))
            paragraph = cell.paragraphs[0]
            paragraph.style, paragraph.alignment = "Cell", WD_ALIGN_PARAGRAPH.RIGHT if kind == "r" else None
            paragraph.paragraph_format.keep_with_next = number < 2 or None
            run = paragraph.add_run(value)
            run.bold = not number
    word.add_paragraph(style="Cell")


def _widths(texts: list[list[str]], layout: str) -> list[Emu]:
    """Short columns get what they need, and the wide ones share the rest."""
    needed = [max(text_width(row[at], _CELL_POINTS) for row in texts) + _CELL_PADDING for at in range(len(layout))]
    left = _WIDTH.pt - sum(width for width, kind in zip(needed, layout, strict=True) if kind != "w")
    points = [
        max(left / layout.count("w"), 60) if kind == "w" else width for width, kind in zip(needed, layout, strict=True)
    ]
    return [Emu(int(_WIDTH * width / sum(points))) for width in points]


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): value for name, value in attributes.items()})


def _cell(value: str | blocks.Curve) -> str:
    if isinstance(value, str):
        return _text(value)
    size = -(-len(value.values) // _CURVE_STEPS)
    return sparkline([sum(value.values[at : at + size]) for at in range(0, len(value.values), size)]).replace(" ", "＿")


def _text(text: str) -> str:
    return _NOT_IN_XML.sub(" ", printable(text))
