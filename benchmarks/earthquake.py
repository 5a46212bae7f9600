"""Tracks one invented event of many distinct posts, and counts the topics, stories and messages that it becomes.

python benchmarks/earthquake.py [--posts 46000] [--tagged 0.8]
"""

import argparse
from collections import Counter

from measure import print_table
from streams import Run, earthquake


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--posts", type=int, default=46_000)
    parser.add_argument("--tagged", type=float, default=0.8, help="the share that has the name as a hashtag")
    given = parser.parse_args()
    stream = earthquake(given.posts, tagged=given.tagged)
    run = Run(stream)
    largest, held = Counter(map(run.topic_of, stream)).most_common(1)[0]
    label = run.topics[largest].label
    figures = {
        "Topics": len(run.topics),
        "Stories": len(set(map(run.story_of, run.topics))),
        "Messages of default severity": sum(message.severity != "low" for message in run.changes.messages),
        "Posts in the largest topic": held,
        "Its label": label,
        "Posts that hold that label": sum(label.strip("#") in post.text for post in stream),
    }
    print_table(["", f"{len(stream):,} posts"], [[name, str(figure)] for name, figure in figures.items()])


if __name__ == "__main__":
    main()
