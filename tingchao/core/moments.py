"""The times that a user gives as the bounds of a period."""

from datetime import UTC, datetime

from tingchao.core.settings import Settings
from tingchao.errors import InputError


def moment(value: str | None, settings: Settings) -> datetime | None:
    """Without a zone it is in the zone that times are shown in."""
    if not value:
        return None
    try:
        found = datetime.fromisoformat(value.strip())
        return (found if found.tzinfo else found.replace(tzinfo=settings.timezone)).astimezone(UTC)
    except (ValueError, OverflowError):
        raise InputError(f"The time {value!r} is not understood. Write it like '2026-08-15 08:00'.") from None
