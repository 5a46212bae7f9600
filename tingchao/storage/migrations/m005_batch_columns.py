"""Format 1 logged a batch as a list of posts. Only a tracker that was killed leaves such a log."""

import base64

import numpy as np

from tingchao.storage.migrations.migration import Arrays, Document, Migration


def _into_columns(document: Document, arrays: Arrays) -> None:
    if document["type"] != "batch":
        return
    import pyarrow as pa  # commands that only read should not wait for it

    posts, vectors = document.pop("posts"), arrays.pop(document.pop("vectors"))
    plain = {"id": "id", "time": "time", "author_key": "author", "engagement": "engagement", "excerpt": "text"}
    terms = [np.frombuffer(base64.b64decode(post["terms"]), np.uint32) for post in posts]
    columns = {name: [post[key] for post in posts] for name, key in plain.items()} | {
        "terms": pa.array(terms, pa.list_(pa.uint32())),
        "vector": pa.array(list(vectors), pa.list_(pa.float16())),
        "relevance": pa.array([post["relevance"] for post in posts], pa.map_(pa.string(), pa.float64())),
    }
    batch, sink = pa.record_batch(columns), pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, batch.schema) as stream:
        stream.write_batch(batch)
    document.update(type="posts", batch="columns")
    arrays["columns"] = np.frombuffer(sink.getvalue(), np.uint8)


MIGRATION = Migration(2, "batches in the log as columns", log_entry=_into_columns)
