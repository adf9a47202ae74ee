"""Adding, listing and removing documents."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response, UploadFile
from pydantic import BaseModel, Field

from wellread.api.http.access import Authorized
from wellread.api.http.responses import respond
from wellread.api.jobs import Job, Jobs
from wellread.core.errors import TooLargeError
from wellread.core.passages import Passage
from wellread.core.progress import OnProgress
from wellread.ingest.documents import MOST_LISTED, Document, DocumentPage, Totals, Unread
from wellread.ingest.items import relative_source
from wellread.ingest.readers.limits import MAX_FILE_BYTES
from wellread.ingest.report import IngestReport
from wellread.ingest.sync import DEFAULT_COLLECTION, IngestOptions

router = APIRouter(tags=["documents"])
Collections = Annotated[list[str] | None, Query(alias="collection", description="Only these collections.")]


class IngestRequest(BaseModel):
    paths: list[str] = Field(min_length=1, description="Folders or files on the server.")
    collection: str = DEFAULT_COLLECTION
    include: list[str] = []
    exclude: list[str] = []
    passwords: list[str] = []
    dry_run: bool = False
    prune: bool = False


@dataclass(frozen=True)
class Shown:
    document: Document
    passages: list[Passage]


@dataclass(frozen=True)
class UnreadFiles:
    unread: list[Unread]


@dataclass(frozen=True)
class Removed:
    removed: int


def _jobs(request: Request) -> Jobs:
    jobs: Jobs = request.app.state.jobs
    return jobs


@router.get("/status", response_model=Totals)
def status(assistant: Authorized) -> Response:
    """What the library holds, and how far embedding is."""
    return respond(assistant.status())


@router.post("/documents", response_model=Job, status_code=202)
def upload(
    files: list[UploadFile], request: Request, assistant: Authorized, collection: str = DEFAULT_COLLECTION
) -> Response:
    """Upload files. A name that was uploaded before is replaced. Follow the job that this returns."""
    IngestOptions(collection)
    names = [relative_source(file.filename or "") for file in files]
    if sum(file.size or 0 for file in files) > MAX_FILE_BYTES:
        raise TooLargeError(f"the files are over the limit of {MAX_FILE_BYTES >> 20} MB for one upload")
    # On disk while they wait, under numbers, so that a name never becomes a path.
    folder = tempfile.TemporaryDirectory(prefix="wellread-")
    waiting = {name: Path(folder.name, str(number)) for number, name in enumerate(names)}
    for name, file in zip(names, files, strict=True):
        with waiting[name].open("wb") as copy:
            shutil.copyfileobj(file.file, copy)

    def work(on_progress: OnProgress) -> IngestReport:
        with folder:
            loaded = {name: path.read_bytes() for name, path in waiting.items()}
        return assistant.upload(loaded, collection=collection, on_progress=on_progress)

    return respond(_jobs(request).start(collection, work), 202)


@router.post("/ingest", response_model=Job, status_code=202)
def ingest(body: IngestRequest, request: Request, assistant: Authorized) -> Response:
    """Ingest folders on the server. Follow the job that this returns."""
    options = body.model_dump(exclude={"paths"})
    IngestOptions(**options)
    job = _jobs(request).start(
        body.collection, lambda told: assistant.ingest(*body.paths, on_progress=told, **options)
    )
    return respond(job, 202)


@router.get("/jobs/{job_id}", response_model=Job)
def job(job_id: str, request: Request, _: Authorized) -> Response:
    """A job's progress and, once it is done, its report."""
    return respond(_jobs(request).get(job_id))


@router.get("/documents", response_model=DocumentPage)
def list_documents(
    assistant: Authorized,
    collections: Collections = None,
    limit: Annotated[int, Query(ge=1, le=MOST_LISTED)] = 100,
    cursor: str | None = None,
) -> Response:
    """The documents, by source. Pass `next` as `cursor` for more."""
    return respond(assistant.documents.page(collections, limit=limit, cursor=cursor))


@router.get("/unread", response_model=UnreadFiles)
def unread(assistant: Authorized, collections: Collections = None) -> Response:
    """The files that failed or were skipped, with the reasons."""
    return respond(UnreadFiles(assistant.documents.unread(collections)))


@router.get("/documents/{document_id}", response_model=Shown)
def show(document_id: str, assistant: Authorized) -> Response:
    """A document's details and passages."""
    return respond(Shown(assistant.documents.get(document_id), assistant.documents.passages(document_id)))


@router.delete("/documents/{document_id}", response_model=Removed)
def remove(document_id: str, assistant: Authorized) -> Response:
    """Remove a document. It stops answering at once."""
    return respond(Removed(assistant.documents.remove(document_id)))
