"""From a step's rows to this rank's tensors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from bt_hf.models import Tokenizer
from bt_hf.ranks import Ranks
from bt_hf.training.examples import Examples
from bt_hf.training.mixing import Step

# Of the output rows that the target side never uses, each step sees one in this many.
_UNUSED_STRIDE = 8

Pass = dict[str, Any]


@dataclass
class Collator:
    examples: Examples
    tokenizer: Tokenizer
    output_rows: int
    ranks: Ranks

    def __post_init__(self) -> None:
        self._used = np.zeros(self.output_rows, np.float32)
        self._used[[id_ for id_ in self.tokenizer.useful_targets if id_ < self.output_rows]] = 1
        self._unused = np.flatnonzero(self._used == 0)

    def passes(self, step: Step, number: int, pass_tokens: int) -> Iterator[Pass]:
        """This rank's rows, in as many forward passes as memory asks for.

        A pass's `scale` makes the gradient that of the whole batch's mean loss, however the batch is split.
        """
        examples = self.examples
        labels = int(examples.target_lengths[step.rows].sum())
        scale = self.ranks.count / labels  # DDP divides by the number of ranks
        rows = step.rows[self.ranks.index :: self.ranks.count]
        if not len(rows):  # this rank must still take part in the exchange of gradients
            rows, scale = step.rows[:1], 0.0
        longest = max(examples.source_lengths[rows].max(), examples.target_lengths[rows].max())
        for part in np.array_split(rows, min(len(rows), -(-len(rows) * int(longest) // pass_tokens))):
            yield self.tensors(part, number) | {"scale": scale}

    def tensors(self, rows: np.ndarray, number: int) -> Pass:
        """The user's own rows come first, and any replayed ones after them."""
        is_replayed = self.examples.is_replayed[rows]
        rows = np.concatenate([rows[~is_replayed], rows[is_replayed]])
        source_ids, target_ids = self.examples.ids(rows)
        source, source_mask = self._padded(source_ids, self.examples.source_lengths[rows])
        target, is_label = self._padded(target_ids, self.examples.target_lengths[rows])
        start = np.tile(self.tokenizer.start, (len(rows), 1))
        # The start ids before the last predict nothing: the language token that follows them is forced.
        predicted = np.pad(is_label, ((0, 0), (start.shape[1] - 1, 0)))
        labels = target[is_label]
        weights = self._output_weights(labels, number)
        outputs = np.flatnonzero(weights)
        arrays = {
            "input_ids": source,
            "attention_mask": source_mask,
            "decoder_input_ids": np.hstack([start, target[:, :-1]]),
            "positions": np.flatnonzero(predicted),
            "outputs": outputs,
            "output_weights": weights[outputs],
            "answers": np.searchsorted(outputs, labels),
        }
        tensors = {name: torch.from_numpy(np.ascontiguousarray(array)) for name, array in arrays.items()}
        return tensors | {"own_rows": np.count_nonzero(~is_replayed)}

    def _output_weights(self, labels: np.ndarray, number: int) -> np.ndarray:
        """How many output rows each one stands for in the softmax: 1, 0, or the stride.

        About half of a Marian's rows are source-side pieces. Sampling them, rather than leaving them out,
        keeps their probability down in the saved model, whose softmax is whole.
        """
        weights = self._used.copy()
        weights[self._unused[number % _UNUSED_STRIDE :: _UNUSED_STRIDE]] = _UNUSED_STRIDE
        weights[labels] = 1
        return weights

    def _padded(self, ids: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mask = np.arange(lengths.max()) < lengths[:, None]
        padded = np.full(mask.shape, self.tokenizer.pad, np.int64)
        padded[mask] = ids
        return padded, mask
