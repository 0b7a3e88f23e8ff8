"""A study's answer in words: which variant won, by how much, and whether that may be noise."""

from bt_hf.evaluation.scores import METRIC_NAMES
from bt_hf.pipeline.results import DEV, GENERAL_DEV
from bt_hf.pipeline.studies.results import BITEXT_ONLY, FUSION, OTHER_TEXT, TARGETS, StudyResults, name_of
from bt_hf.pipeline.wording import gaps_in_words


def headline(results: StudyResults) -> str:
    winner = results.variants[results.winner]
    if results.gap(results.winner, winner.start).points <= 0:
        return f"The best variant, {results.winner}, does not beat the starting model"
    return f"Best on dev, but the lead may be noise: {results.winner}" if results.tied else f"Winner: {results.winner}"


def findings(results: StudyResults) -> list[str]:
    """Sentences: the winner's scores, the variants that it may not really beat, and the study's own question."""
    sentences = [_against_baselines(results, name) for name in results.scores if name != GENERAL_DEV]
    if results.tied:
        sentences.append(f"Too close to it on dev to tell apart: {'; '.join(results.tied)}.")
    if passed_over := results.contenders[: results.contenders.index(results.winner)]:
        sentences.append(f"Passed over, for losing too much on the general dev set: {'; '.join(passed_over)}.")
    if FUSION in results.variants:
        sentences.append(_fusion(results))
    if results.study == "resources":
        sentences += [_best_at(results, size) for size in sorted({v.size or 0 for v in results.variants.values()})]
    if results.study == "real-vs-synthetic":
        sentences.append(_recovery(results))
    if len(results.seeds) == 1:
        sentences.append("One seed cannot show how much training itself varies. `study.seeds=3` takes that in.")
    return sentences


def verdict(results: StudyResults) -> str:
    return "\n".join([f"{headline(results)}.", *findings(results)])


def _against_baselines(results: StudyResults, set_name: str) -> str:
    name, variant = results.winner, results.variants[results.winner]
    labels = {variant.start: "the starting model", variant.baseline: "the bitext alone"}
    gaps = {label: results.gap(name, other, set_name) for other, label in labels.items() if other != name}
    score = results.scores[set_name][name][results.metric].score
    return f"On {set_name} it scores {score:.1f} {METRIC_NAMES[results.metric]}, {gaps_in_words(gaps)}."


def _fusion(results: StudyResults) -> str:
    labels = {results.winner: results.winner, BITEXT_ONLY: "the bitext alone"}
    gaps = {label: results.gap(FUSION, other) for other, label in labels.items()}
    return f"Deep fusion cannot be shipped as a plain model, and so cannot win. On dev it is {gaps_in_words(gaps)}."


def _best_at(results: StudyResults, size: int) -> str:
    best, second, *_ = results.ranked([name for name, variant in results.variants.items() if variant.size == size])
    gap, arms = results.gap(best, second), {name: variant.arm for name, variant in results.variants.items()}
    lead = f"{arms[best]} is best on dev, {gaps_in_words({arms[second]: gap})}"
    return f"With {size:,} pairs, {lead}{'' if gap.is_sure else ', which may be noise'}."


def _recovery(results: StudyResults) -> str:
    most = max(variant.size or 0 for variant in results.variants.values())
    targets, other = (results.recovered[DEV][name_of(arm, most)] for arm in (TARGETS, OTHER_TEXT))
    if targets is None or other is None:
        return f"{most:,} more real pairs do not surely beat {BITEXT_ONLY} on dev, so there is no gain to recover."
    return (
        f"Of what {most:,} more real pairs gain on dev, the back-translation of their targets recovers "
        f"{targets:z.0%}, and that of as much other text {other:z.0%}."
    )
