"""`label`: has the LLM name a stored run's topics and stories."""

from tingchao.cli.output import counted, note, progress_bar
from tingchao.core.settings import Settings
from tingchao.models.llm.client import Llm
from tingchao.storage.store import Store
from tingchao.stream.labeller import Labeller


def label_topics(store: Store, llm: Llm, settings: Settings) -> None:
    with progress_bar() as bar:
        task = bar.add_task("Labelling", total=None)
        outcomes = Labeller(store, llm, settings).label(lambda done, due: bar.update(task, completed=done, total=due))
    labelled, waiting = outcomes.pop("labelled", 0), outcomes.pop("waiting", 0)
    stories = outcomes.pop("labelled story", 0)
    and_stories = f" and {counted(stories, 'story')}" if stories else ""
    note(f"{counted(labelled, 'topic')}{and_stories} labelled by {llm.model}.")
    if outcomes:
        why = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
        note(f"{counted(outcomes.total(), 'label')} stayed as before ({why}).")
    if waiting:
        budget = f"the budget of {settings.llm_budget} calls an hour is spent"
        note(f"{counted(waiting, 'label')} left: {budget}. --llm-budget 0 lifts it.")
