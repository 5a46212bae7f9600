import os
import subprocess
import sys

INNER = """from tingchao.core.compiled import compiled
FACTOR = {factor}
@compiled(inline="always")
def shifted(x):
    return x + {shift}
"""
OUTER = """from inner import FACTOR, shifted
from tingchao.core.compiled import compiled
@compiled()
def result(x):
    return shifted(x) * FACTOR
print(result(1), sum(result.stats.cache_hits.values()))
"""


def test_cached_code_is_used_until_an_inlined_function_or_a_constant_of_another_file_changes(tmp_path):
    def result(**edit):
        (tmp_path / "inner.py").write_text(INNER.format(**edit))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output([sys.executable, "-B", "outer.py"], env=environment, text=True).split()

    (tmp_path / "outer.py").write_text(OUTER)
    edits = [(1, 10), (1, 10), (2, 10), (2, 20)]
    assert [result(shift=shift, factor=factor) for shift, factor in edits] == [
        ["20", "0"],
        ["20", "1"],
        ["30", "0"],
        ["60", "0"],
    ]
