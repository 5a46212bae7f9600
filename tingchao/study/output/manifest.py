"""What a paper's method section needs: settings, versions, counts, and what was left out."""

import hashlib
from collections import Counter
from dataclasses import asdict
from typing import Any

from tingchao.study.findings import Findings
from tingchao.study.methods.outcome import UNASSIGNED


def manifest(study: Findings) -> dict[str, Any]:
    fitted, time = study.fitted, study.over_time()
    documents, counted = fitted.corpus.documents, study.is_counted()
    copies = Counter(document.is_bare_repost for document in documents if document.copy_of is not None)
    is_unassigned = study.placement().topics[counted] == UNASSIGNED
    texts = "\n".join(document.text for document in documents)
    return {
        "input": {"files": fitted.corpus.sources, "sha256_of_texts": hashlib.sha256(texts.encode()).hexdigest()},
        "settings": asdict(fitted.options) | asdict(fitted.setup) | {"llm": fitted.llm},
        "versions": fitted.versions,
        "counts": {
            "records": len(documents) + len(fitted.corpus.excluded),
            "excluded": dict(Counter(exclusion.kind for exclusion in fitted.corpus.excluded)),
            "with_copies": len(documents),
            "collapsed_duplicates": copies[False],
            "collapsed_bare_reposts": copies[True],
            "documents": int(counted.sum()),
            "unassigned": int(is_unassigned.sum()),
            "placed_leftovers": int((~is_unassigned & (fitted.assigned[counted] == UNASSIGNED)).sum()),
            "chunks_and_key_points": len(fitted.parts),
            "topics": len(study.topic_list()),
        },
        "vocabulary": asdict(fitted.vocabulary) | {"words": len(fitted.vocabulary.words)},
        "times": {
            "zone": study.settings.timezone.key,
            "undated": time.undated,
            "strays": time.strays,
            "bunching": time.bunching and asdict(time.bunching),
        },
        "sweep": fitted.sweep and asdict(fitted.sweep),
        "edits": asdict(fitted.edits),
        "compared_by": fitted.compared_by,
        "notes": fitted.notes,
    }
