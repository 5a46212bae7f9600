"""Turns an analyst's command into log entries. Ids are resolved here, where no refit can merge them in between."""

from dataclasses import replace

from tingchao.core.entries import Command, Edit, Merge, NameStory, Regroup, SetWatch, Unmerge
from tingchao.errors import InputError
from tingchao.ingest.records import storable
from tingchao.storage.read import merges, story_lineage
from tingchao.storage.read.queries import Reader
from tingchao.storage.store import Store
from tingchao.stream.watches import checked_change
from tingchao.tracking.tracker import Tracker


def completed(command: Command, store: Store, tracker: Tracker) -> list[Command]:
    """With what the Tracker needs to know from storage. Raises InputError if it cannot be done."""
    listed_id = Reader(store).listed_id
    match command:
        case Edit(edit):
            return [Edit(replace(edit, topic=listed_id(edit.topic), name=edit.name and _tidy(edit.name)))]
        case Merge(topic, into):
            if (absorbed := listed_id(topic)) == (survivor := listed_id(into)):
                raise InputError(f"Topics {topic} and {into} are one topic already.")
            return _merging(merges.stored_topic(store, absorbed).story, absorbed, survivor, store)
        case Unmerge(topic):
            return [merges.undoing(store, topic)]
        case Regroup():
            return [story_lineage.complete(store, listed_id(command.topic), command)]
        case NameStory():
            return [NameStory(story_lineage.current_id(store, command.story), _tidy(command.name))]
        case SetWatch():
            return [checked_change(command, tracker.watches, store, tracker.now)]
    return [command]


def following(command: Command, store: Store) -> Command | None:
    """What is left to do once the command is stored: a topic that comes out of another goes back to its story."""
    if isinstance(command, Unmerge) and merges.changed_its_story(store, command.topic):
        return Regroup(command.topic, is_undo=True)
    return None


def _merging(story: int, absorbed: int, survivor: int, store: Store) -> list[Command]:
    """The topic first joins the other's story, as an edit that can be undone too."""
    merge = Merge(absorbed, survivor, stored := merges.stored_topic(store, survivor))
    if story == stored.story:
        return [merge]
    return [story_lineage.complete(store, absorbed, Regroup(absorbed, stored.story)), merge]


def _tidy(name: str) -> str:
    return " ".join(storable(name).split())
