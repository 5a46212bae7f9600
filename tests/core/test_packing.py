from dataclasses import dataclass

import numpy as np
import pytest

from tingchao.core.packing import pack, unpack


@dataclass
class Sample:
    names: dict[int, str]
    array: np.ndarray


def test_round_trip_keeps_types_and_arrays():
    copy = unpack(pack(Sample({7: "潮"}, np.eye(2, dtype=np.float16))), Sample)
    assert copy.names == {7: "潮"}
    assert copy.array.dtype == np.float16
    assert copy.array.tolist() == [[1, 0], [0, 1]]


def test_objects_are_never_pickled():
    with pytest.raises(ValueError, match="allow_pickle"):
        pack(Sample({}, np.array([object()])))
