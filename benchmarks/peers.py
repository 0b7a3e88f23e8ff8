"""The alternatives, as a careful user would write them. Nothing here uses bt_hf."""

import json
import time
from pathlib import Path

from benchmarks.measuring import CORES, lines_of


def ctranslate2_search(converted: str, sources: list[list[str]], **options: int) -> list[list[str]]:
    """int8 and a worker a core. By default, beam 5 in batches of 16, which CTranslate2 sorts by length."""
    import ctranslate2

    translator = ctranslate2.Translator(converted, compute_type="int8", inter_threads=CORES, intra_threads=1)
    results = translator.translate_batch(sources, **{"beam_size": 5, "max_batch_size": 16} | options)
    return [result.hypotheses[0] for result in results]


def ctranslate2_lines(model: str, converted: str, lines: list[str], **options: int) -> list[str]:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model)
    sources = list(map(tokenizer.convert_ids_to_tokens, tokenizer(lines).input_ids))
    found = ctranslate2_search(converted, sources, **options)
    return _texts(tokenizer, list(map(tokenizer.convert_tokens_to_ids, found)))


def ctranslate2_file(model: str, converted: str, prefix: str, text: str, options: str, output: str) -> None:
    lines = [prefix + line for line in lines_of(Path(text))]
    Path(output).write_text("\n".join(ctranslate2_lines(model, converted, lines, **json.loads(options))) + "\n")


def convert(model: str, converted: str) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(model).convert(converted, quantization="int8")


def transformers_file(model: str, prefix: str, text: str, output: str) -> None:
    tokenizer, network = load(model)
    Path(output).write_text(
        "\n".join(generate(tokenizer, network, [prefix + line for line in lines_of(Path(text))])) + "\n"
    )


def load(model: str, **options: str) -> tuple:
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    return AutoTokenizer.from_pretrained(model), AutoModelForSeq2SeqLM.from_pretrained(model, **options)


def generate(tokenizer, network, lines: list[str], batch_size: int = 32, max_length: int | None = None) -> list[str]:
    """transformers' `generate` with beam 5, on batches sorted by length."""
    order, found = sorted(range(len(lines)), key=lambda row: len(lines[row])), {}
    for at in range(0, len(order), batch_size):
        rows = order[at : at + batch_size]
        inputs = tokenizer([lines[row] for row in rows], padding=True, return_tensors="pt").to(network.device)
        limit = max_length or 3 * inputs.input_ids.shape[1] + 10
        found |= zip(
            rows, _texts(tokenizer, network.generate(**inputs, num_beams=5, max_new_tokens=limit)), strict=True
        )
    return [found[row] for row in range(len(lines))]


def stock_training(tokenizer, network, sources: list[str], targets: list[str], output: str, **arguments) -> float:
    """Seq2SeqTrainer with its defaults but for `arguments`. Returns target tokens a second, after three steps."""
    from datasets import Dataset
    from transformers import DataCollatorForSeq2Seq, Seq2SeqTrainer, Seq2SeqTrainingArguments

    pairs = Dataset.from_dict({"source": sources, "target": targets})
    pairs = pairs.map(lambda rows: tokenizer(rows["source"], text_target=rows["target"]), batched=True)
    steps = []

    class Timed(Seq2SeqTrainer):
        def training_step(self, model, inputs, *rest):
            steps.append((int((inputs["labels"] != -100).sum()), time.perf_counter()))
            return super().training_step(model, inputs, *rest)

    settings = Seq2SeqTrainingArguments(output, save_strategy="no", **{"num_train_epochs": 1} | arguments)
    Timed(network, settings, DataCollatorForSeq2Seq(tokenizer, network), pairs).train()
    return tokens_a_second(steps)


def tokens_a_second(steps: list[tuple[int, float]]) -> float:
    """From each step's tokens and starting time, leaving out the first three steps."""
    return sum(tokens for tokens, _ in steps[3:-1]) / (steps[-1][1] - steps[3][1])


def _texts(tokenizer, ids) -> list[str]:
    return tokenizer.batch_decode(ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)
