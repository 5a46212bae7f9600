"""A document as a file."""

import sys
from pathlib import Path
from typing import Literal

from tingchao.errors import InputError
from tingchao.reports.documents.blocks import Document
from tingchao.reports.documents.html import as_html
from tingchao.reports.documents.markdown import as_markdown

Form = Literal["md", "html", "docx"]

MEDIA_TYPES: dict[Form, str] = {
    "md": "text/markdown",
    "html": "text/html",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}
_ENDINGS: dict[str, Form] = {".html": "html", ".htm": "html", ".docx": "docx"}


def form_for(output: Path | None, asked: Form | None) -> Form:
    """Markdown, unless the file's ending says otherwise. Raises InputError for a file that could not be opened."""
    ending = output.suffix.lower() if output else ""
    if not asked and ending in (".doc", ".pdf", ".xlsx", ".pptx", ".wps"):
        raise InputError(f"A {ending} file cannot be written. Name one that ends in .docx, .html or .md.")
    if asked == "docx" and not output and sys.stdout.isatty():
        raise InputError("Name a file for the Word document with --output.")
    return asked or _ENDINGS.get(ending, "md")


def rendered(document: Document, form: Form) -> bytes:
    if form == "docx":
        from tingchao.reports.documents.word import as_word  # slow to import

        return as_word(document)
    return (as_html if form == "html" else as_markdown)(document).encode()


def save(document: Document, form: Form, output: Path | None) -> None:
    """To stdout without a file."""
    content = rendered(document, form)
    if output is None:
        sys.stdout.buffer.write(content)
        return
    try:
        output.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}") from error
