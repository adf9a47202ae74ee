"""Teaching a model that reads pairs of texts, as small changes to its upper matrices (LoRA)."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, get_linear_schedule_with_warmup

from wellread.core.models import tuned

RANK = 8
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
TOKENS_AT_ONCE = 20_000 if DEVICE == "cuda" else 700


class Change(torch.nn.Module):
    """What is added to one matrix: `up @ down`."""

    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, RANK))
        self.down = torch.nn.Parameter(torch.randn(RANK, layer.in_features) / layer.in_features**0.5)
        layer.register_forward_hook(lambda _, given, output: output + self(*given))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return inputs @ self.down.T @ self.up.T


class Learner:
    """So many `layers` change, from the top."""

    def __init__(self, name: str, layers: int, window: int) -> None:
        self.name, self.window = name, window
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        # On a CPU, the fused attention is much the slower to learn through.
        self.model = AutoModelForSequenceClassification.from_pretrained(
            name, attn_implementation="eager", dtype=torch.float32
        )
        self.model.requires_grad_(False).to(DEVICE)
        upper = set(self.model.base_model.encoder.layer[-layers:].modules())
        self.changes = {
            f"{path}.weight": Change(layer).to(DEVICE)
            for path, layer in self.model.named_modules()
            if isinstance(layer, torch.nn.Linear) and layer in upper
        }

    def logits(self, pairs: Sequence[tuple[str, str]]) -> torch.Tensor:
        """A row for each pair. Pairs of like length go together, which saves padding."""
        feed = self.tokenizer(pairs, truncation=True, max_length=self.window)
        sizes, order = torch.tensor(list(map(len, feed.input_ids))).sort(descending=True)
        found: list[torch.Tensor] = []
        while (done := sum(map(len, found))) < len(pairs):
            part = order[done : done + TOKENS_AT_ONCE // int(sizes[done])].tolist()
            rows = self.tokenizer.pad({name: [own[at] for at in part] for name, own in feed.items()})
            inputs = {name: torch.from_numpy(np.array(own)).to(DEVICE) for name, own in rows.items()}
            found.append(self.model(**inputs).logits)
        return torch.cat(found)[order.argsort()]

    def learn(self, losses: Iterable[torch.Tensor], steps: int, rate: float, *more: torch.Tensor) -> None:
        """Each loss is worked out after the step before it. `more` are the caller's own parameters."""
        learning = [*more, *(part for change in self.changes.values() for part in change.parameters())]
        optimiser = torch.optim.AdamW(learning, rate)
        schedule = get_linear_schedule_with_warmup(optimiser, steps // 20, steps)
        for loss in losses:
            loss.backward()
            torch.nn.utils.clip_grad_norm_(learning, 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    def save(self, kept: float = 1) -> None:
        """Put that share of the change in the package."""
        parts = {
            f"{name}.{side}": part.detach().half().cpu().numpy()
            for name, change in self.changes.items()
            for side, part in (("up", kept * change.up), ("down", change.down))
        }
        np.savez_compressed(tuned.file_of(self.name), **parts)
