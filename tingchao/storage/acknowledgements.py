"""An analyst's word that an alert has been seen. Any process may write it, a standby too."""

from datetime import UTC, datetime

from tingchao.storage.store import Store


def acknowledge(store: Store, alert_id: str, *, is_acknowledged: bool) -> None:
    store.insert("acknowledgements", [(alert_id, datetime.now(UTC), is_acknowledged)])
