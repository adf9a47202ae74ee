"""Collection names. Each user has a private one, which only a filter that names it can reach."""

import hashlib
import re
from collections.abc import Collection

from wellread.core.errors import InvalidInputError

DEFAULT_COLLECTION = "default"
# Among collection names, it stands for every collection that is not private.
ALL_SHARED = "*"
PRIVATE_PREFIX = "_private."


def check_collection(name: str) -> None:
    if not re.fullmatch(r"[\w][\w .-]{0,99}", name):
        raise InvalidInputError(
            f"{name[:120]!r} is not a collection name: use up to 100 letters, digits and . _ -"
        )


def private_collection(user: str) -> str:
    return PRIVATE_PREFIX + hashlib.sha256(user.encode(errors="surrogatepass")).hexdigest()[:32]


def is_private(collection: str) -> bool:
    return collection.startswith(PRIVATE_PREFIX)


def is_among(collection: str, named: Collection[str] | None) -> bool:
    """None names every shared collection, as `ALL_SHARED` does."""
    if named is not None and collection in named:
        return True
    return (named is None or ALL_SHARED in named) and not is_private(collection)
