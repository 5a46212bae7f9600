import numpy as np
import pytest

from streams import posts
from tingchao.core.batch import Batch, matrix_column, ragged_column


def test_rows_of_several_batches_are_gathered_in_order():
    one, other = Batch.of(posts("甲乙丙")), Batch.of(posts("丁戊"))
    assert Batch.gather([(other, 1), (one, 2), (other, 0), (one, 0)])["text"] == list("戊丙丁甲")


@pytest.mark.parametrize("width", [0, 2])
def test_slice_reads_only_its_own_numbers(width):
    matrix = np.arange(3 * width, dtype=np.float16).reshape(3, width)
    ragged = ragged_column(np.arange(5), np.array([0, 2, 2, 5]))
    batch = Batch.of(posts("甲乙丙")).with_columns(vector=matrix_column(matrix), terms=ragged).slice(1, 3)
    assert batch.matrix("vector").tolist() == matrix[1:].tolist()
    assert [part.tolist() for part in batch.ragged("terms")] == [[2, 3, 4], [0, 0, 3]]


def test_packed_slice_holds_no_other_posts_words():
    batch = Batch.of(posts(["第一条的话", "第二条的话", "第三条的话"]))
    for part in (batch.slice(1, 2), batch.take([1])):
        assert [post.encode() in part.to_plain().tobytes() for post in batch["text"]] == [False, True, False]
