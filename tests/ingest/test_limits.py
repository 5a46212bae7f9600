import gzip
import io
import resource
import subprocess
import sys
import zipfile
from pathlib import Path

import pyarrow
import pyarrow.parquet
import pytest

from commands import COMMAND
from tingchao.ingest.cleaning import clean
from tingchao.ingest.counts import parse_count
from tingchao.ingest.times import parse_time

SAMPLES = Path(__file__).with_name("samples")
POST = b'{"time": 1754741100, "text": "'


def gzip_bomb(opening, filler):
    return gzip.compress(opening) + gzip.compress(filler * 10**7) * 300


def workbook_bomb():
    file = io.BytesIO()
    with zipfile.ZipFile(SAMPLES / "octoparse.xlsx") as real, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as bomb:
        for name in real.namelist():
            bomb.writestr(name, real.read(name) + b" " * 50_000_000 * ("sheet1" in name))
    return file.getvalue()


def parquet_bomb():
    file, text = io.BytesIO(), pyarrow.DictionaryArray.from_arrays([0] * 5000, ["停" * 300_000])
    pyarrow.parquet.write_table(pyarrow.table({"text": text, "time": [1754741100] * 5000}), file, store_schema=False)
    return file.getvalue()


BOMBS = {
    "blank lines": (lambda: gzip_bomb(b"time,text\n", b"\n"), "decompresses"),
    "endless text": (lambda: gzip_bomb(POST, b"a"), "limit"),
    "long record": (lambda: b"[" + POST + b"a" * 3_000_000 + b'"}]', "limit for a record"),
    "long line": (lambda: (POST + b'a"}\n') * 2 + POST + b"a" * 3_000_000, "limit for a record"),
    "deep arrays": (lambda: b"[" * 3_000_000, "nested too deeply"),
    "deep objects": (lambda: b'{"a":' * 600_000, "nested too deeply"),
    "just too deep": (lambda: b'{"a":' * 65 + b"1" + b"}" * 65, "nested too deeply"),
    "workbook": (workbook_bomb, "decompresses"),
    "parquet": (parquet_bomb, "decompresses"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("name", BOMBS)
def test_input_past_a_limit_is_refused_under_a_2_gb_cap(name):
    make, cause = BOMBS[name]
    Path("bomb").write_bytes(make())
    done = subprocess.run(
        [*COMMAND, "preview", "bomb"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2 * 10**9, 2 * 10**9)),
        timeout=120,
    )
    assert (done.returncode, cause in done.stderr) == (2, True), done.stderr


@pytest.mark.parametrize(
    "unit",
    [
        "@",
        "//@a",
        "[",
        "#",
        "L",
        "2云·",
        "<a ",
        "<img sina",
        "href='",
        " ",
        "\n",
        "&#1",
        "的微博",
        "1,",
        "\ue627云",
        "a·b ",
        "…",
        "/",
        "O",
        "。云的微博视频里",
        "1云2云",
    ],
)
def test_no_pattern_is_worse_than_linear(unit):
    """At this length a quadratic pattern needs many minutes, so the test hangs where a linear one passes at once."""
    text = "<br/>" + unit * (300_000 // len(unit)) + "!"
    assert len(clean(text)) <= 2 * len(text)
    assert parse_count(text) is None
    with pytest.raises(ValueError, match="not understood"):
        parse_time(text)
