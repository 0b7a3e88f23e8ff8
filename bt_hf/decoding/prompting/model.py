"""A language model, with the direction and the prompt in which we use it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

import pyarrow as pa

from bt_hf.corpus import split_sentences
from bt_hf.decoding.decoder import Search
from bt_hf.decoding.prompting.examples import Examples
from bt_hf.decoding.prompting.prompts import Prompt, Request
from bt_hf.errors import RecipeError
from bt_hf.files import derived_seed
from bt_hf.models.causal import CausalModel
from bt_hf.recipe.generation import GenerateSettings, SearchName
from bt_hf.recipe.translators import TranslatorSettings

_BYTES_PER_TOKEN = 4
_TOKENS_PER_TURN = 4  # what a chat template adds
_ESTIMATED_LINES = 1000


class Estimate(NamedTuple):
    requests: int
    input_tokens: int
    output_tokens: int  # without any reasoning


@dataclass(frozen=True)
class PromptedModel:
    name: str  # never the server's address
    prompt: Prompt
    home: CausalModel | TranslatorSettings  # its files, or the settings of its server
    searches: tuple[SearchName, ...]  # those that it can do, the default first
    examples: Examples | None = None

    @property
    def source(self) -> str:
        return self.prompt.source

    @property
    def target(self) -> str:
        return self.prompt.target

    @property
    def identity(self) -> list[Any]:
        """All that decides the model's output, for the key of a stage."""
        weights = self.home.digest if isinstance(self.home, CausalModel) else self.name
        return [weights, asdict(self.prompt), self.examples.digest if self.examples else None]

    def with_examples(self, pairs: pa.Table) -> PromptedModel:
        """A copy that shows, before each sentence, a few of the pairs that resemble it. Columns are languages."""
        return replace(self, examples=Examples(pairs, self.source, self.target))

    def search(self, settings: GenerateSettings) -> tuple[Search, SearchName]:
        """The default method takes the first search that this model can do."""
        name = settings.chosen_search
        if (settings.method, settings.search, settings.beam_size) == (GenerateSettings().method, None, None):
            name = self.searches[0]
        elif name == "beam" and settings.beam_size == 1:
            name = "greedy"
        if name not in self.searches:
            raise RecipeError(
                f"{self.name} cannot do {name} search, only {' or '.join(self.searches)}. Leave the search and the "
                "beam size unset, or set `generate.search` to one of those."
            )
        return Search(sample_from={"greedy": 1, "top-k": settings.top_k, "sampling": 0}[name]), name

    def requests(self, sentences: list[str], seed: int = 0) -> Iterator[Request]:
        """One at a time, so that examples are looked up while a server works."""
        shown = self.examples.like(sentences) if self.examples else [()] * len(sentences)
        for row, (sentence, examples) in enumerate(zip(sentences, shown, strict=True)):
            yield self.prompt.request(sentence, examples, derived_seed(seed, row))

    def estimate(self, lines: Sequence[str], total: int | None = None) -> Estimate:
        """The rough cost of the lines, or of `total` lines like them. A server's tokenizer is not known."""
        sample = lines[:: len(lines) // _ESTIMATED_LINES + 1]
        sentences = [sentence for line in sample if line.strip() for sentence in split_sentences(line, self.source)]
        turns = [turn for request in self.requests(sentences) for turn in request.turns]
        scale = (len(lines) if total is None else total) / max(len(sample), 1)
        counts = len(sentences), _tokens(turns) + _TOKENS_PER_TURN * len(turns), _tokens(sentences) + len(sentences)
        return Estimate(*(round(count * scale) for count in counts))


def _tokens(texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / _BYTES_PER_TOKEN
