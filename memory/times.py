"""Times: seconds since 1970 in the catalog, ISO 8601 outside."""

from datetime import UTC, datetime, timedelta

from wellread.core.errors import InvalidInputError

DAY = 86_400
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def moment(seconds: float) -> datetime:
    # Windows refuses negative timestamps, and addition does not.
    return _EPOCH + timedelta(seconds=seconds)


def iso(seconds: float) -> str:
    return moment(seconds).isoformat().replace("+00:00", "Z")


def seconds(text: str) -> float:
    """A time without a zone is in UTC."""
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        time = None
    if time is None or not 1900 <= time.year <= 2200:
        raise InvalidInputError(
            f"{text[:40]!r} is not a time from 1900 to 2200 in ISO 8601, such as 2026-03-01T09:00:00Z"
        )
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
