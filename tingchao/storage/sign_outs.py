"""The dashboard's sessions that were ended before they expired. Any process may write them, a standby too."""

from tingchao.storage.store import Store


def record_sign_out(store: Store, session: str, expires_at: int) -> None:
    """The row is dropped after `expires_at`, in seconds since the epoch."""
    store.insert("sign_outs", [(session, expires_at)])


def has_signed_out(store: Store, session: str) -> bool:
    return bool(store.rows("SELECT 1 FROM sign_outs WHERE session = {session:String} LIMIT 1", session=session))
