"""Charts that Word draws itself, and whose data a reader can edit there.

python-docx has no charts. Word's are Excel's, so XlsxWriter makes each one, and its workbook goes along as the data.
"""

import io
import re
import zipfile
from collections.abc import Callable, Sequence
from typing import Any

import xlsxwriter
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Length
from docx.text.paragraph import Paragraph

from tingchao.reports.charts import theme
from tingchao.reports.documents.blocks import Bars, Columns, Series
from tingchao.text.display import one_line

_FONT = {"name": "Calibri", "size": 9, "color": theme.QUIET}
_GRID = {"visible": True, "line": {"color": theme.GRID}}
_DRAWING = f"""<w:drawing {nsdecls("w", "wp", "a", "c", "r")}><wp:inline>
    <wp:extent cx="{{width}}" cy="{{height}}"/><wp:docPr id="{{number}}" name="Chart {{number}}"/>
    <a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart">
    <c:chart r:id="{{relation}}"/></a:graphicData></a:graphic></wp:inline></w:drawing>"""
# XlsxWriter leaves out what is off by default in a workbook. In a document, some programs take those to be on.
_AMENDMENTS = {
    '<c:showVal val="1"/>': r'<c:showLegendKey val="0"/>\g<0><c:showCatName val="0"/><c:showSerName val="0"/>'
    '<c:showPercent val="0"/><c:showBubbleSize val="0"/>',
    "</c:scaling>(?!<c:delete)": r'\g<0><c:delete val="0"/>',
    "<c:grouping [^>]*>": r'\g<0><c:varyColors val="0"/>',
    "<c:lang [^>]*>": r'\g<0><c:roundedCorners val="0"/>',
    "</c:ser>(?=<c:marker )": r'<c:smooth val="0"/>\g<0>',
    'rot="21600000"': 'rot="1000"',  # level to the eye; at exactly 0, LibreOffice wraps every label
    "<c:printSettings>": r'<c:externalData r:id="$data"/>\g<0>',
}


def add_chart(paragraph: Paragraph, block: Columns | Bars, width: Length) -> None:
    if isinstance(block, Columns):
        workbook, height = _workbook(block.labels, block.series, lambda book: _columns(book, block)), Cm(7)
    else:
        series = Series(block.title, [bar.value for bar in block.bars])
        workbook = _workbook([bar.name for bar in block.bars], [series], lambda book: _bars(book, block))
        height = Cm(0.8 + 0.62 * len(block.bars))
    package = paragraph.part.package
    name = package.next_partname("/word/embeddings/data%d.xlsx")
    chart = Part(package.next_partname("/word/charts/chart%d.xml"), CONTENT_TYPE.DML_CHART, None, package)
    data = chart.relate_to(Part(name, CONTENT_TYPE.SML_SHEET, workbook, package), RELATIONSHIP_TYPE.PACKAGE)
    drawn = zipfile.ZipFile(io.BytesIO(workbook)).read("xl/charts/chart1.xml").decode()
    for pattern, replacement in _AMENDMENTS.items():
        drawn = re.sub(pattern, replacement.replace("$data", data), drawn)
    chart._blob = drawn.encode()
    relation = paragraph.part.relate_to(chart, RELATIONSHIP_TYPE.CHART)
    drawing = _DRAWING.format(width=width, height=height, number=paragraph.part.next_id, relation=relation)
    paragraph.add_run().element.append(parse_xml(drawing))


def _workbook(labels: Sequence[str], series: Sequence[Series], draw: Callable[[Any], Any]) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet("Data")
        cells = [(row, 0, label) for row, label in enumerate(labels, 1)]
        for column, one in enumerate(series, 1):
            cells.append((0, column, one.name))
            sheet.write_column(1, column, one.values)
        for row, column, text in cells:
            sheet.write_string(row, column, _plain(text))
        chart = draw(book)
        chart.set_title({"none": True})
        chart.set_chartarea({"border": {"none": True}})
        sheet.insert_chart(0, len(series) + 2, chart)
    return file.getvalue()


def _plain(text: str) -> str:
    """XlsxWriter takes a string in <r> tags for its own markup."""
    return one_line(text).replace("<", "＜")


def _references(column: int, count: int) -> dict[str, object]:
    cells = {"categories": 0, "values": column}
    return {"name": ["Data", 0, column]} | {name: ["Data", 1, at, count, at] for name, at in cells.items()}


def _columns(book: Any, block: Columns) -> Any:
    chart, count = book.add_chart({"type": "column", "subtype": "stacked"}), len(block.labels)
    for column, series in enumerate(block.stacks, 1):
        chart.add_series(_references(column, count) | {"fill": {"color": series.colour}, "gap": 25})
    if block.line:
        line = book.add_chart({"type": "line"})
        line.add_series(
            _references(len(block.series), count)
            | {"line": {"color": block.line.colour, "width": 1.25}, "marker": {"type": "none"}}
        )
        chart.combine(line)
    every = -(-count // 6)
    ticks = {
        "interval_unit": every,
        "interval_tick": every,
        "num_font": _FONT | {"rotation": 360},
    }
    chart.set_x_axis(ticks | {"line": {"color": theme.RULE}, "text_axis": True})
    whole = {"major_unit": 1} if max(block.totals) < 5 else {}
    chart.set_y_axis(
        whole | {"num_font": _FONT, "major_gridlines": _GRID, "line": {"none": True}, "num_format": "#,##0"}
    )
    chart.set_legend({"position": "bottom", "font": _FONT})
    return chart


def _bars(book: Any, block: Bars) -> Any:
    chart = book.add_chart({"type": "bar"})
    labels = {"value": True, "font": _FONT, "num_format": "#,##0"}
    points = [{"fill": {"color": bar.colour}} for bar in block.bars]
    chart.add_series(_references(1, len(block.bars)) | {"points": points, "data_labels": labels, "gap": 45})
    chart.set_y_axis({"reverse": True, "num_font": _FONT, "line": {"color": theme.RULE}, "major_tick_mark": "none"})
    longest = max(1, *(bar.value for bar in block.bars))
    chart.set_x_axis({"visible": False, "major_gridlines": {"visible": False}, "min": 0, "max": 1.1 * longest})
    chart.set_legend({"none": True})
    return chart
