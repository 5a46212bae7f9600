"""Commands that change what is stored."""

from typing import Annotated

import typer

from tingchao.cli.options import LLM, STORAGE, StoryId, TopicId, with_settings
from tingchao.core.changes import TopicEdit
from tingchao.core.entries import Command, Edit, Merge, NameStory, Regroup, Unmerge
from tingchao.core.settings import Settings
from tingchao.errors import InputError

app = typer.Typer()


def _change(settings: Settings, topic_id: int, command: Command) -> None:
    from tingchao.cli.output import counted, note
    from tingchao.storage.read import topics
    from tingchao.stream.access import open_store, run_command

    with open_store(settings) as store:
        run_command(store, settings, command)
        if topic := topics.by_id(store, topic_id):
            note(
                f"Topic {topic['id']}: {topic['label']}, {counted(topic['posts'], 'post')}{', muted' * topic['muted']}."
            )


def _change_story(settings: Settings, command: Regroup | NameStory) -> None:
    from tingchao.cli.output import counted, note
    from tingchao.storage.read import stories, story_lineage, topics
    from tingchao.stream.access import open_store, run_command

    with open_store(settings) as store:
        run_command(store, settings, command)
        if isinstance(command, NameStory):
            story_id, heading = story_lineage.current_id(store, command.story), "Story"
        else:
            topic = topics.described(store, [command.topic])[command.topic]
            story_id, heading = topic["story"], f"Topic {topic['id']} is in story"
        for story in stories.described(store, [story_id]).values():
            note(f"{heading} {story_id}: {story['label']}, {counted(len(story['topics']), 'topic')}.")


@app.command()
@with_settings(*STORAGE)
def rename(
    settings: Settings, topic: TopicId, name: Annotated[str, typer.Argument(help="'' withdraws yours.")]
) -> None:
    """Give a topic your own name. No refit or LLM changes it."""
    _change(settings, topic, Edit(TopicEdit(topic, name)))


@app.command()
@with_settings(*STORAGE)
def merge(settings: Settings, topic: TopicId, into: Annotated[int, typer.Argument(min=0, max=2**63)]) -> None:
    """Merge a topic into another, which keeps its name."""
    _change(settings, into, Merge(topic, into))


@app.command()
@with_settings(*STORAGE)
def unmerge(settings: Settings, topic: TopicId) -> None:
    """Undo your merge of a topic into another."""
    _change(settings, topic, Unmerge(topic))


@app.command()
@with_settings(*STORAGE)
def mute(settings: Settings, topic: TopicId) -> None:
    """Keep a topic out of messages, briefings and the list. It is still counted."""
    _change(settings, topic, Edit(TopicEdit(topic, muted=True)))


@app.command()
@with_settings(*STORAGE)
def unmute(settings: Settings, topic: TopicId) -> None:
    """Undo `mute`."""
    _change(settings, topic, Edit(TopicEdit(topic, muted=False)))


@app.command()
@with_settings(*STORAGE)
def put(settings: Settings, topic: TopicId, story: StoryId) -> None:
    """Put a topic into a story, where it then stays."""
    _change_story(settings, Regroup(topic, story))


@app.command()
@with_settings(*STORAGE)
def take_out(settings: Settings, topic: TopicId) -> None:
    """Take a topic out of its story, and make it a story by itself."""
    _change_story(settings, Regroup(topic))


@app.command()
@with_settings(*STORAGE)
def put_back(settings: Settings, topic: TopicId) -> None:
    """Undo a topic's last `put` or `take-out`."""
    _change_story(settings, Regroup(topic, is_undo=True))


@app.command()
@with_settings(*STORAGE)
def rename_story(
    settings: Settings, story: StoryId, name: Annotated[str, typer.Argument(help="'' withdraws yours.")]
) -> None:
    """Give a story your own name. Neither new topics nor an LLM change it."""
    _change_story(settings, NameStory(story, name))


@app.command()
@with_settings(*STORAGE, *LLM)
def label(settings: Settings) -> None:
    """Have GLM name the topics and stories that are new or have changed."""
    from tingchao.cli.labels import label_topics
    from tingchao.models.llm.client import Llm
    from tingchao.stream.access import open_store

    llm = Llm(settings)
    with open_store(settings) as store:
        label_topics(store, llm, settings)


@app.command()
@with_settings(*STORAGE)
def forget(
    settings: Settings,
    post: Annotated[list[str] | None, typer.Option(metavar="ID", help="A post. May be repeated.")] = None,
    author: Annotated[list[str] | None, typer.Option(metavar="NAME", help="All posts by an author.")] = None,
) -> None:
    """Erase the text and author of posts, for good. Counts stay."""
    from tingchao.cli.output import counted, note
    from tingchao.storage.erasure import forgetting
    from tingchao.stream.access import open_store, open_writer

    posts, authors = (
        [name.strip().lstrip("@") for name in given or () if name.strip("@ ")] for given in (post, author)
    )
    if not posts and not authors:
        raise InputError("Say what to erase, with --post ID or --author NAME.")
    with open_store(settings) as store, open_writer(store, settings, keep_settings=True) as writer:
        done = forgetting.forget(store, posts, authors, writer.run_command)
    if not (done.posts or done.others or done.rejects):
        raise InputError("Nothing stored has that id or name. If an earlier `forget` erased it, that one is complete.")
    others = f", words or names cut out of {counted(done.others, 'other post')}" if done.others else ""
    rejects = f", {counted(done.rejects, 'reject')} erased" if done.rejects else ""
    note(f"{counted(done.posts, 'post')} erased{others}{rejects}. Kafka, backups and exports keep their copies.")
