"""Length-sorted batches. They never depend on the number of cores or ranks, because samples depend on them."""

from collections.abc import Sequence

from bt_hf.decoding.decoder import Search

# On a CPU core, larger batches overflow the cache.
_CPU_HYPOTHESES = 130
_CPU_TOKENS = 5_000
_GPU_BYTES_PER_TOKEN = 400_000
_GPU_ROWS = 2048  # more are barely faster
_MOST_LOGITS = 2**31 - 1  # CTranslate2 indexes them with 32 bits
# A small input is still cut into this many batches, to keep several cores busy.
_FEWEST_BATCHES = 4


def output_limit(source_pieces: int, max_tokens: int) -> int:
    """The most pieces an output may have. Past this it is a loop or a hallucination, not a translation."""
    return min(3 * source_pieces + 10, max_tokens)


def group_by_length(lengths: Sequence[int], search: Search, gpu_memory: int | None, vocabulary: int) -> list[list[int]]:
    """Row numbers in batches, longest first, so that the cores finish together."""
    if gpu_memory:
        max_rows, max_tokens = _GPU_ROWS, gpu_memory // _GPU_BYTES_PER_TOKEN // search.beam_size
    else:
        max_rows = min(-(-len(lengths) // _FEWEST_BATCHES), max(1, _CPU_HYPOTHESES // max(search.beam_size, 2)))
        max_tokens = _CPU_TOKENS // search.beam_size
    max_rows = min(max_rows, _MOST_LOGITS // (search.beam_size * vocabulary))
    batches: list[list[int]] = []
    for row in sorted(range(len(lengths)), key=lambda row: -lengths[row]):
        if not batches or len(batches[-1]) >= min(max_rows, max_tokens // lengths[batches[-1][0]]):
            batches.append([])
        batches[-1].append(row)
    return batches
