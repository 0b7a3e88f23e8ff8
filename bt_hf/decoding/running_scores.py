"""The scores of `generate`'s outputs. Asked for them itself, it keeps a vocabulary's worth for every step."""

import torch
from transformers import LogitsProcessor


class RunningScores(LogitsProcessor):
    """Follows each beam by a hash of its tokens, and changes nothing. No step waits for the GPU."""

    def __init__(self, rows: int, max_length: int, eos: int, device: torch.device) -> None:
        self._rows, self._eos = rows, eos
        self._weights = torch.randint(2**40, [max_length], generator=torch.Generator().manual_seed(0)).to(device)
        self._hashes: list[torch.Tensor] = []  # for each step, by row and beam
        self._if_ended: list[torch.Tensor] = []  # likewise, the total if the next token is the end token
        self._totals = self._next = torch.empty(0)

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        beams = input_ids.view(self._rows, -1, input_ids.shape[-1])
        self._totals = self._extended(beams) if self._hashes else scores.new_zeros(beams.shape[:2])
        self._next = scores.log_softmax(-1).view(*beams.shape[:2], -1)
        self._hashes.append(self._hash(beams))
        self._if_ended.append(self._totals + self._next[..., self._eos])
        return scores

    def totals(self, output: torch.Tensor, lengths: list[int], finished: list[bool], start: int) -> list[float]:
        """The log-probability of each row's output, which has that many tokens between its start and end tokens."""
        steps = torch.tensor(lengths, device=output.device).clamp(max=len(self._hashes) - 1)
        rows = torch.arange(self._rows, device=output.device)
        hashes = (output * self._weights[: output.shape[1]]).cumsum(1)[rows, steps + start - 1]
        beams = (torch.stack(self._hashes)[steps, rows] == hashes[:, None]).int().argmax(-1)
        ended = torch.stack(self._if_ended)[steps, rows, beams]
        return ended.where(torch.tensor(finished, device=output.device), self._extended(output[:, None])[:, 0]).tolist()

    def _extended(self, beams: torch.Tensor) -> torch.Tensor:
        """The totals of beams that are each one token longer than some beam of the last step."""
        parents = (self._hash(beams[..., :-1])[..., None] == self._hashes[-1][:, None]).int().argmax(-1)
        rows = torch.arange(self._rows, device=beams.device)[:, None]
        return self._totals[rows, parents] + self._next[rows, parents, beams[..., -1]]

    def _hash(self, beams: torch.Tensor) -> torch.Tensor:
        return (beams * self._weights[: beams.shape[-1]]).sum(-1)
