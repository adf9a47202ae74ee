"""Who is calling, and what a route works with."""

import hmac
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from wellread.api.assistant import Assistant
from wellread.core.errors import UnauthorizedError

_bearer = HTTPBearer(
    auto_error=False, description="The owner's key: WELLREAD_API_KEY, or `owner.key` in the home."
)


# Async, though it waits for nothing, because FastAPI would send a plain function to a thread and back.
async def _authorized(
    request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Assistant:
    if given is None or not hmac.compare_digest(
        given.credentials.encode(), request.app.state.owner_key.encode()
    ):
        raise UnauthorizedError("send a valid key as `Authorization: Bearer KEY`")
    assistant: Assistant = request.app.state.assistant
    return assistant


# Every route but /healthz reaches the assistant through this, so none can forget the key.
Authorized = Annotated[Assistant, Depends(_authorized)]
