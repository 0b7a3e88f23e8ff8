"""Seq2SeqTrainer with token batches, our loss, and steps that depend on their number alone."""

from collections.abc import Iterator
from contextlib import nullcontext
from copy import deepcopy
from itertools import islice
from typing import Any

import numpy as np
import torch
from transformers import PrinterCallback, Seq2SeqTrainer, Seq2SeqTrainingArguments

from bt_hf.errors import RunError
from bt_hf.files import derived_seed
from bt_hf.models.network import Network
from bt_hf.training import freezing
from bt_hf.training.batches import Collator, Pass
from bt_hf.training.cpu import QuickDropout
from bt_hf.training.loss import summed_loss
from bt_hf.training.memory import CPU_PASS_TOKENS, largest_pass
from bt_hf.training.mixing import Mix
from bt_hf.training.plan import Plan

_STEPS_UNWATCHED = 25


class TranslationTrainer(Seq2SeqTrainer):
    def __init__(
        self, network: Network, arguments: Seq2SeqTrainingArguments, plan: Plan, mix: Mix, collator: Collator
    ) -> None:
        super().__init__(model=network, args=arguments)
        self.remove_callback(PrinterCallback)
        self.plan, self.mix, self.collator = plan, mix, collator
        self.dtype = torch.bfloat16 if arguments.bf16 else torch.float16 if arguments.fp16 else torch.float32
        self.start = deepcopy(self.model).eval().requires_grad_(False) if plan.replay_share else None
        self.source_side = freezing.source_side(network)
        self.pass_tokens = CPU_PASS_TOKENS if collator.ranks.gpu is None else self.fit_passes_to_memory()

    def get_train_dataloader(self) -> Iterator[dict[str, Any]]:
        """Each rank cuts its part from the same batch, so accelerate has nothing to deal out or to skip.

        A generator reads `global_step` only when first asked, after a resume has set it.
        """
        steps = enumerate(self.mix.steps(self.plan.steps, self.plan.real_finish))
        for number, step in islice(steps, self.state.global_step, None):
            passes = list(self.collator.passes(step, number, self.pass_tokens))
            yield {"passes": passes, "empty_source": step.empty_source}

    def training_step(self, model: torch.nn.Module, inputs: dict[str, Any], *_: Any) -> torch.Tensor:
        if not model.training:
            model.train()
        # Seeded by the step, dropout is the same after a resume, whatever else has drawn random numbers.
        seed = derived_seed(self.args.seed, self.state.global_step, self.collator.ranks.index)
        torch.manual_seed(seed)
        # Activation checkpointing replays torch's own random numbers.
        dropout = QuickDropout(seed) if self.args.use_cpu and not self.args.activation_checkpointing else nullcontext()
        total = torch.zeros((), device=self.args.device)
        for batch in inputs["passes"]:
            exchanges = self.collator.ranks.count > 1 and batch is inputs["passes"][-1]
            with nullcontext() if exchanges else self.accelerator.no_sync(model):
                with dropout:
                    loss = self.compute_loss(model, batch) * batch["scale"]
                self.accelerator.backward(loss)
            total += loss.detach()
        # Reading the loss waits for a GPU, which then has nothing to do. A NaN stays in the weights until it is seen.
        if (self.args.use_cpu or self.state.global_step % _STEPS_UNWATCHED == 0) and not total.isfinite():
            raise diverged(self.state.global_step + 1, self.plan.learning_rate)
        freezing.hold_start_row(self.model, self.collator.tokenizer.pad)
        if inputs["empty_source"]:
            freezing.skip_update(self.source_side)
        return total

    def compute_loss(self, model: torch.nn.Module, inputs: Pass) -> torch.Tensor:
        tensors = {
            name: tensor.to(self.args.device, non_blocking=True)
            for name, tensor in inputs.items()
            if torch.is_tensor(tensor)
        }
        return summed_loss(model, self.model, inputs | tensors, self.plan.label_smoothing, self.dtype, self.start)

    def fit_passes_to_memory(self) -> int:
        """Try the worst case before DDP starts: running out of memory later would leave the ranks out of step."""
        examples, ranks = self.collator.examples, self.collator.ranks
        lengths = int(examples.source_lengths.max()), int(examples.target_lengths.max())
        if self.args.activation_checkpointing:
            self.model.activation_checkpointing_enable()  # which the Trainer does only once it trains
        # Room for Adam's two moments, DDP's buckets and the gradients of an earlier pass.
        reserve = 4 * self.model.num_parameters()

        def try_pass(tokens: int) -> None:
            # The longest target over and over, padded on the other side to the longest source.
            rows = np.full(tokens // min(lengths) + 1, examples.target_lengths.argmax())
            rows[0] = examples.source_lengths.argmax()
            held = torch.empty(reserve, device=self.args.device)
            try:
                with torch.autocast(self.args.device.type, self.dtype, enabled=self.dtype != torch.float32):
                    loss = self.compute_loss(self.model.train(), self.collator.tensors(rows, 0))
                loss.backward()
            finally:
                del held
                self.model.zero_grad()

        return largest_pass(try_pass, self.mix.batch_tokens // ranks.count + max(lengths), max(lengths))


def diverged(step: int, learning_rate: float) -> RunError:
    return RunError(
        f"Training diverged: NaN at step {step}. Lower `train.learning_rate` from {learning_rate:g}, "
        "or set `train.precision: fp32`. The back-translations are kept."
    )
