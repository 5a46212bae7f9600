"""Large topics get a sketch of their older posts, and each exemplar the length that its weights were divided by."""

import numpy as np

from tingchao.storage.migrations.migration import Arrays, Document, Migration

_USUAL_WEIGHT = 14.0  # of a term, before that division


def _widened(array: np.ndarray, *fields: tuple[str, str]) -> np.ndarray:
    wider = np.zeros(len(array), [*array.dtype.descr, *fields])
    wider[list(array.dtype.names or ())] = array
    return wider


def _widen_exemplars(document: Document, arrays: Arrays) -> None:
    for lane in filter(None, map(document["state"].get, ("present", "history"))):
        if not (exemplars := lane["method"].get("exemplars")):
            continue
        records = arrays[exemplars["records"]] = _widened(arrays[exemplars["records"]], ("norm", "f8"))
        records["norm"] = _USUAL_WEIGHT * np.sqrt(records["length"])
        groups = arrays[exemplars["groups"]] = _widened(arrays[exemplars["groups"]], ("posts", "i8"), ("sketch", "i8"))
        for row in np.flatnonzero(groups["count"]):
            groups["posts"][row] = lane["registry"]["topics"][str(groups["topic"][row])]["size"]
        name = exemplars["sketch_vectors"] = f"{exemplars['vectors']}_of_sketches"
        arrays[name] = np.zeros((1, arrays[exemplars["vectors"]].shape[1]), np.int32)


MIGRATION = Migration(2, "sketches of large topics", checkpoint=_widen_exemplars)
