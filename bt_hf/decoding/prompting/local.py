"""A decoder-only model in this process, through transformers' `generate`."""

import re
from collections.abc import Iterable
from functools import partial

import torch
from jinja2 import TemplateError
from torch.nn.utils.rnn import pad_sequence
from transformers import GenerationConfig

from bt_hf.decoding.decoder import Batch, Hypothesis, MemoryBackOff, Search
from bt_hf.decoding.prompting.answers import is_reasoning
from bt_hf.decoding.prompting.prompts import REASONING_TOKENS, Reply, Request
from bt_hf.decoding.translator import CUT_OFF, OnProgress
from bt_hf.errors import ModelError
from bt_hf.models.causal import CausalModel

TOO_LONG = "too long for the model"

_CPU_ROWS, _GPU_ROWS = 16, 128
_MARKS_REASONING = re.compile("think|channel|message", re.IGNORECASE)  # control tokens that must stay in a reply
_TURN = re.compile("\0([0-9]+)\0")  # holds a turn's place in the chat template


class LocalModel:
    def __init__(self, model: CausalModel, chat: bool, gpu: int | None) -> None:
        try:  # on a GPU it keeps the precision that it was published in, since few would fit in float32
            self._network = model.load_network() if gpu is None else model.load_network("auto").to(gpu)
        except torch.OutOfMemoryError:
            raise ModelError(f"{model.name} does not fit on one GPU. Serve it, and give its `server`.") from None
        self._tokenizer, self._chat, self._gpus = model.tokenizer, chat, [] if gpu is None else [gpu]
        precision = str(self._network.dtype).removeprefix("torch.")
        self.name = f"transformers, {precision}, {'CPU' if gpu is None else 'GPU'}"
        self._context = getattr(self._network.config.get_text_config(), "max_position_embeddings", None) or 1 << 30
        added = self._tokenizer.added_tokens_decoder
        self._controls = {id_: token.content for id_, token in added.items() if token.special}
        self._ends = self._end_ids()
        # Some templates open a reasoning block themselves, although we ask for none.
        self._reasons = chat and self._templated(Request(["Hello"], 1)).rstrip().endswith("<think>")
        # `generate` fills every setting that we leave unset from this one.
        self._network.generation_config = GenerationConfig()
        self._back_off = MemoryBackOff()

    def complete(self, requests: Iterable[Request], search: Search, on_progress: OnProgress) -> list[Reply]:
        requests = list(requests)
        prompts = [self._encoded(request) for request in requests]
        fitting = [row for row, ids in enumerate(prompts) if len(ids) < self._context]
        fitting.sort(key=lambda row: -len(prompts[row]))
        on_progress(len(requests) - len(fitting))
        replies, size = [Reply("", TOO_LONG)] * len(requests), _GPU_ROWS if self._gpus else _CPU_ROWS
        for rows in (fitting[at : at + size] for at in range(0, len(fitting), size)):
            found = self._replies([requests[row] for row in rows], [prompts[row] for row in rows], search)
            for row, reply in zip(rows, found, strict=True):
                replies[row] = reply
            on_progress(len(rows))
        return replies

    def close(self) -> None:
        self._network = None
        if self._gpus:
            torch.cuda.empty_cache()

    def _replies(self, requests: list[Request], prompts: list[list[int]], search: Search) -> list[Reply]:
        """One batch, longest prompt first. It is decoded again with more room if the model turns out to reason."""
        limit = max(request.max_tokens for request in requests) + (REASONING_TOKENS if self._reasons else 0)
        batch = Batch(prompts, min(limit, self._context - len(prompts[0])), requests[0].seed)
        replies = list(map(self._as_reply, self._back_off.run(partial(self._generate, search), batch)))
        if not self._reasons and any(reply.fault and is_reasoning(reply.text) for reply in replies):
            self._reasons = True
            return self._replies(requests, prompts, search)
        return replies

    def _as_reply(self, hypothesis: Hypothesis) -> Reply:
        ids = [
            id_ for id_ in hypothesis.ids if id_ not in self._controls or _MARKS_REASONING.search(self._controls[id_])
        ]
        text = self._tokenizer.decode(ids, clean_up_tokenization_spaces=False)
        return Reply(text if self._chat else text.partition("\n")[0], None if hypothesis.finished else CUT_OFF)

    def _end_ids(self) -> set[int]:
        """The model's end tokens and, for a raw completion, every token with a line break."""
        stated = self._network.generation_config.eos_token_id
        ends = {*(stated if isinstance(stated, list) else [stated]), self._tokenizer.eos_token_id} - {None}
        if not self._chat:
            pieces = self._tokenizer.batch_decode([[id_] for id_ in range(len(self._tokenizer))])
            ends |= {id_ for id_, piece in enumerate(pieces) if "\n" in piece}
        return ends

    def _templated(self, request: Request) -> str:
        try:
            return self._tokenizer.apply_chat_template(
                request.messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise ModelError(
                f"The model's chat template does not take plain messages ({error}). Set `chat: false` and a `prompt`."
            ) from error

    def _encoded(self, request: Request) -> list[int]:
        """A control token in the user's text, such as `<|im_end|>`, is encoded as text."""
        encode = partial(self._tokenizer.encode, add_special_tokens=not self._chat, verbose=False)
        if not self._chat:
            return encode(request.turns[0], split_special_tokens=True)
        if not any(control in turn for turn in request.turns for control in self._controls.values()):
            return encode(self._templated(request))
        places = request._replace(turns=[f"\0{number}\0" for number in range(len(request.turns))])
        ids = []
        for at, part in enumerate(_TURN.split(self._templated(places))):
            ids += encode(request.turns[int(part)], split_special_tokens=True) if at % 2 else encode(part)
        return ids

    def _generate(self, search: Search, batch: Batch) -> list[Hypothesis]:
        config = GenerationConfig(
            do_sample=search.is_random,
            max_new_tokens=batch.max_length,
            eos_token_id=sorted(self._ends),
            pad_token_id=min(self._ends),
            use_cache=True,
            **({"top_k": search.sample_from} if search.is_random else {}),
        )
        rows = [torch.tensor(ids) for ids in batch.sources]
        padded = pad_sequence(rows, batch_first=True, padding_value=-1, padding_side="left").to(self._network.device)
        with torch.random.fork_rng(self._gpus):
            torch.manual_seed(batch.seed)
            output = self._network.generate(
                input_ids=padded.clamp(min=0), attention_mask=(padded >= 0).long(), generation_config=config
            )
        hypotheses = []
        for ids in output[:, padded.shape[1] :].tolist():
            end = next((at for at, id_ in enumerate(ids) if id_ in self._ends), None)
            if end is not None:  # a token that ends a raw completion can hold text too, as ".\n" does
                ids = ids[:end] if self._chat else ids[: end + 1]
            hypotheses.append(Hypothesis(ids, 0.0, end is not None))
        return hypotheses
