"""Which model does which job, and which text may go to a service. Each loads once for each process."""

from collections.abc import Callable, Collection
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from wellread.core.errors import ModelUnavailableError
from wellread.core.models import torch_extra
from wellread.core.models.cache import is_prepared, prepare
from wellread.core.models.calibration import Calibration
from wellread.core.models.embedder import Embedder
from wellread.core.models.entailment import Entailment
from wellread.core.models.manifest import SERVICE, Task
from wellread.core.models.pool import ModelPool
from wellread.core.models.reranker import ChosenReranker, Reranker
from wellread.core.models.runtime import Runtime
from wellread.core.models.spans import SpanFinder
from wellread.core.settings import Settings

if TYPE_CHECKING:
    from wellread.core.models.remote import RemoteEmbedder, RemoteReranker

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
SPAN_FINDER = "deepset/roberta-base-squad2"
ENGLISH_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
MULTILINGUAL_ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
# Each is a plain BERT, RoBERTa or DeBERTa. An embedder takes the mean of its tokens, and has no prompts.
DEFAULT_WINDOWS: dict[tuple[str, Task], int] = {
    (ENGLISH_EMBEDDER, "embed"): 256,
    (MULTILINGUAL_EMBEDDER, "embed"): 128,
    (ENGLISH_RERANKER, "rerank"): 512,
    (MULTILINGUAL_RERANKER, "rerank"): 512,
    (ENGLISH_RERANKER, "answer"): 512,
    (MULTILINGUAL_RERANKER, "answer"): 512,
    (SPAN_FINDER, "span"): 512,
    (ENGLISH_ENTAILMENT, "entail"): 128,
    (MULTILINGUAL_ENTAILMENT, "entail"): 128,
    (MULTILINGUAL_ENTAILMENT, "reword"): 128,
}


class LocalModels:
    """Hands out models, preparing each on its first use. Safe to share between threads.

    `local_collections` names the collections whose text stays here, and is asked each time.
    """

    def __init__(
        self, settings: Settings, local_collections: Callable[[], Collection[str]] = frozenset
    ) -> None:
        self._settings = settings
        self._local_collections = local_collections
        self._pool = _pool(settings.threads)
        self._folders: dict[tuple[str, Task], Path] = {}
        self._remote_embedders: dict[str, RemoteEmbedder] = {}
        self._remote_reranker: RemoteReranker | None = None

    @property
    def chosen_embedder(self) -> str:
        """The name of the one that the settings ask for, if any."""
        return (SERVICE if self._settings.embedder_url else "") + self._settings.embedder

    def kept_here(self) -> frozenset[str]:
        """The collections whose text no service may get. Only the setting can say that a service is local."""
        return frozenset(() if self._settings.service_location == "local" else self._local_collections())

    def may_rerank_remotely(self, collections: Collection[str]) -> bool:
        return bool(self._settings.reranker_url) and self.kept_here().isdisjoint(collections)

    def embedder(self, name: str) -> Embedder:
        if not name.startswith(SERVICE):
            return _embedder(self._runtime(name, "embed"), self._pool)
        if name not in self._remote_embedders:
            from wellread.core.models.remote import RemoteEmbedder

            counter = self._runtime(ENGLISH_EMBEDDER, "embed")
            self._remote_embedders[name] = RemoteEmbedder(name, self._settings, counter, self._pool)
        return self._remote_embedders[name]

    def reranker(self, *, english: bool, task: Task = "rerank") -> Reranker:
        """A default one. As published, it says how far two texts are about the same thing."""
        name = ENGLISH_RERANKER if english else MULTILINGUAL_RERANKER
        return Reranker(self._runtime(name, task), self._pool)

    def answer_reranker(self, *, english: bool, collections: Collection[str]) -> Reranker | ChosenReranker:
        """For text from these `collections`. Whichever it is, it scores as the tuned default does."""
        default = partial(self.reranker, english=english, task="answer")
        if self.may_rerank_remotely(collections):
            return ChosenReranker(self.remote_reranker().calibration, english, default)
        if (chosen := self._local_reranker()) in ("", ENGLISH_RERANKER if english else MULTILINGUAL_RERANKER):
            return default()
        return ChosenReranker(_calibration(self._runtime(chosen, "rerank"), self._pool), english, default)

    def remote_reranker(self) -> "RemoteReranker":
        if self._remote_reranker is None:
            from wellread.core.models.remote import RemoteReranker

            self._remote_reranker = RemoteReranker(self._settings)
        return self._remote_reranker

    def span_finder(self) -> SpanFinder:
        return SpanFinder(self._runtime(SPAN_FINDER, "span"), self._pool)

    def entailment(self, *, english: bool) -> Entailment:
        name = ENGLISH_ENTAILMENT if english else MULTILINGUAL_ENTAILMENT
        return Entailment(self._runtime(name, "entail"), self._pool)

    def rewording(self) -> Entailment:
        """For this one, a question entails the others that ask the same."""
        return Entailment(self._runtime(MULTILINGUAL_ENTAILMENT, "reword"), self._pool)

    def everything(self, *, english_only: bool = False) -> list[tuple[str, Task]]:
        """Every local model that these settings can come to use, or all that English text can."""
        languages = 1 if english_only else 2
        embedder = "" if self._settings.embedder_url else self._settings.embedder
        rerankers = [ENGLISH_RERANKER, MULTILINGUAL_RERANKER][:languages]
        jobs: dict[Task, list[str]] = {
            "embed": [embedder, *[ENGLISH_EMBEDDER, MULTILINGUAL_EMBEDDER][:languages]],
            "rerank": [self._local_reranker(), *rerankers],
            "answer": rerankers,
            "span": [SPAN_FINDER],
            "entail": [ENGLISH_ENTAILMENT, MULTILINGUAL_ENTAILMENT][:languages],
            "reword": [] if english_only else [MULTILINGUAL_ENTAILMENT],
        }
        return [(name, task) for task, names in jobs.items() for name in dict.fromkeys(names) if name]

    def prepare(self, name: str, task: Task) -> Path:
        """The model's folder. One that is prepared already runs without the library that exported it."""
        if (name, task) not in DEFAULT_WINDOWS and not is_prepared(self._settings.models, name, task):
            torch_extra.require_for(name)
        return prepare(self._settings.models, name, task)

    def refresh(self) -> None:
        """Notice models that have changed since they were first used."""
        self._folders.clear()
        for embedder in list(self._remote_embedders.values()):
            embedder.refresh()

    def _local_reranker(self) -> str:
        return "" if self._settings.reranker_url else self._settings.reranker

    def _runtime(self, name: str, task: Task) -> Runtime:
        folder = self._folders.get((name, task))
        if folder is None:
            folder = self._folders[name, task] = self.prepare(name, task)
        try:
            return _runtime(folder)
        except (OSError, ValueError, TypeError) as error:
            raise ModelUnavailableError(
                f"the model {name} in {folder} is damaged: run `wellread doctor`"
            ) from error


@cache
def _embedder(runtime: Runtime, pool: ModelPool) -> Embedder:
    embedder, manifest = Embedder(runtime, pool), runtime.manifest
    if (manifest.name, "embed") not in DEFAULT_WINDOWS:
        embedder.calibration = Calibration(
            "embed", manifest.name, manifest.fingerprint, embedder.cosines, runtime.folder
        )
    return embedder


@cache
def _calibration(runtime: Runtime, pool: ModelPool) -> Calibration:
    manifest = runtime.manifest
    return Calibration(
        "rerank", manifest.name, manifest.fingerprint, Reranker(runtime, pool).score, runtime.folder
    )


_runtime = cache(Runtime)
_pool = cache(ModelPool)
