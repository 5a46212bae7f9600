"""What each part contributes: the tracker without it, on the three files of a Weibo stream.

python benchmarks/ablation.py WEIBO/bench
"""

import argparse
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from scoring import Stream, print_figures
from streams import Run
from tingchao.tracking.placement import method


def without(name, stand_in):
    return lambda: patch.object(method, name, stand_in)


PARTS = {
    "All of it": (nullcontext, "static"),
    "Without vectors (`--encoder none`)": (nullcontext, "none"),
    "Without the refits' moves, merges and splits": (without("reconcile", lambda *_: None), "static"),
    "Without branching on a new hashtag": (without("branch_of", lambda *_: []), "static"),
    "Without turns to new words": (without("may_turn", lambda *_: False), "static"),
    "Without the test before listing": (without("is_news", lambda *_: True), "static"),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stream", type=Path)
    stream, rows = Stream(parser.parse_args().stream), []
    for name, (change, encoder) in PARTS.items():
        with change():
            rows.append((name, [stream.score_run(posts, Run(posts, encoder_name=encoder)) for posts in stream.files]))
    print_figures(rows)


if __name__ == "__main__":
    main()
