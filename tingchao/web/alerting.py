"""The API for watches, and for acknowledging alerts."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query

from tingchao.core.entries import SetWatch
from tingchao.core.settings import Settings
from tingchao.core.watch import Watch
from tingchao.core.watch_draft import WatchDraft
from tingchao.storage.acknowledgements import acknowledge
from tingchao.storage.read import alerts
from tingchao.storage.read.watches import stored_watches
from tingchao.storage.store import Row, Store
from tingchao.stream.live.service import LiveTracker
from tingchao.web import shapes
from tingchao.web.writing import run_command

AlertId = Annotated[str, Path(max_length=300)]


def found_alert(store: Store, alert_id: str) -> Row:
    if not (found := alerts.history(store, alerts.AlertFilter(id=alert_id), None, 1)):
        raise HTTPException(404, f"No alert has the id {alert_id}.")
    return found[0]


def alerting_routes(tracker: LiveTracker, store: Store, settings: Settings) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.patch("/alerts/{id:path}")
    def acknowledge_alert(id: AlertId, change: shapes.Acknowledgement) -> shapes.Acknowledgement:
        """Tells other analysts that it has been seen. It changes nothing about what is pushed."""
        acknowledge(store, found_alert(store, id)["id"], is_acknowledged=change.acknowledged)
        return change

    @routes.get("/watches")
    def list_watches() -> list[Watch]:
        return list(stored_watches(store).values())

    @routes.post("/watches")
    async def set_watch(
        draft: WatchDraft,
        renames: Annotated[str, Query(max_length=100, description="The name that this watch has had until now")] = "",
        replace: Annotated[bool, Query(description="With false, another watch of that name gives 409")] = True,
    ) -> Watch:
        """It applies to the posts that come from now on, and replaces a watch of the same name."""
        watch = draft.watch(settings)
        await run_command(tracker, SetWatch(watch.name, watch, renames, keeps_other=not replace))
        return watch

    @routes.delete("/watches", status_code=204)
    async def remove_watch(name: str) -> None:
        """Its past alerts stay."""
        await run_command(tracker, SetWatch(name, None))

    return routes
