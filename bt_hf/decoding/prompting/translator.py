"""A language model as a translator, wherever it runs."""

from dataclasses import replace

lazy from sacrebleu import CHRF

from bt_hf.corpus.language_id import can_identify, identifier
from bt_hf.decoding.decoder import GREEDY, Search
from bt_hf.decoding.prompting.answers import WRONG_LANGUAGE, suspicion, translation_in
from bt_hf.decoding.prompting.model import PromptedModel
from bt_hf.decoding.prompting.prompts import DEFAULT_TEMPLATE, Backend
from bt_hf.decoding.translator import OnProgress, Translation
from bt_hf.ranks import Ranks

_SAME_MEANING = 50  # in chrF, between a source and its round trip


class PromptedTranslator:
    """Where a caller asks for beam search, as scoring does, it decodes greedily."""

    def __init__(self, model: PromptedModel, backend: Backend, ranks: Ranks) -> None:
        self.source, self.target, self.engine = model.source, model.target, backend.name
        self._model, self._backend, self._ranks = model, backend, ranks

    def would_lose(self, character: str) -> bool:
        return False

    def close(self) -> None:
        self._backend.close()

    def translate(
        self, sentences: list[str], search: Search, seed: int, on_progress: OnProgress | None = None
    ) -> list[Translation]:
        ranks = self._ranks
        mine = list(ranks.share(sentences))
        replies = self._backend.complete(
            self._model.requests(mine, seed),
            search if search.is_random else GREEDY,
            lambda count: on_progress and on_progress(count * ranks.count),
        )
        found = [
            translation_in(reply, sentence, self.source, self.target)
            for reply, sentence in zip(replies, mine, strict=True)
        ]
        for row, fault in (self._foreign(found) | self._off_topic(mine, found)).items():
            found[row] = found[row]._replace(fault=fault)
        parts = ranks.gather(found)
        return [parts[row % ranks.count][row // ranks.count] for row in range(len(sentences))]

    def _foreign(self, found: list[Translation]) -> dict[int, str]:
        if not can_identify(self.target):
            return {}
        foreign = identifier().are_foreign([translation.text for translation in found], self.target)
        return {row: WRONG_LANGUAGE for row, translation in enumerate(found) if foreign[row] and not translation.fault}

    def _off_topic(self, sentences: list[str], found: list[Translation]) -> dict[int, str]:
        """Answers that read like a refusal or a comment, and do not give their source when translated back."""
        suspects = {row: fault for row, made in enumerate(found) if not made.fault and (fault := suspicion(made.text))}
        if not suspects:
            return {}
        back = replace(self._model.prompt, source=self.target, target=self.source, template=DEFAULT_TEMPLATE)
        replies = self._backend.complete([back.request(found[row].text) for row in suspects], GREEDY, lambda _: None)
        chrf = CHRF(char_order=3, beta=1, lowercase=True)
        for row, reply in zip(list(suspects), replies, strict=True):
            returned = translation_in(reply, found[row].text, self.target, self.source).text
            if chrf.sentence_score(returned, [sentences[row]]).score >= _SAME_MEANING:
                del suspects[row]
        return suspects
