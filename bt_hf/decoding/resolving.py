"""From what a user names as a translator to a model of either kind."""

import logging
from collections.abc import Container
from functools import cache
from typing import Any

from bt_hf import remote
from bt_hf.decoding.prompting import PromptedModel
from bt_hf.decoding.prompting.prompts import DEFAULT_TEMPLATE, Prompt
from bt_hf.errors import ModelError, RecipeError
from bt_hf.models import Model, resolve_model
from bt_hf.models.causal import CausalModel, is_causal
from bt_hf.models.resolving import Pin, local_folder
from bt_hf.recipe import validate
from bt_hf.recipe.generation import SearchName
from bt_hf.recipe.translators import GivenModel, TranslatorSettings
lazy from bt_hf.decoding.prompting.server import Server  # other models do without its HTTP client

log = logging.getLogger(__name__)

AnyModel = Model | PromptedModel


def resolve_translator(
    given: GivenModel | None,
    source: str,
    target: str,
    prefix: str | None = None,
    pin: Pin = remote.pin,
    known: Container[str] = (),
    *,
    server: str | None = None,
    **options: Any,
) -> Model | PromptedModel:
    """A name is a model of either kind, or one on `server`. `options` are for `resolve_model`."""
    pin = cache(pin)  # a Hub id is asked about twice
    if given is None or isinstance(given, str):
        if server is None and not (given and _is_decoder_only(given, pin)):
            return resolve_model(given, source, target, prefix, pin, known, **options)
        if given is None:
            raise RecipeError("A server needs the name of its model too.")
        given = {"model": given}
    settings = validate(TranslatorSettings, dict(given) | ({} if server is None else {"server": server}), "the model")
    if prefix is not None:
        raise RecipeError(f"{settings.model} takes a `prompt`, not a prefix.")
    return _on_server(settings, source, target) if settings.server else _in_process(settings, source, target, pin)


def _is_decoder_only(name: str, pin: Pin) -> bool:
    return is_causal(local_folder(name) or remote.download(pin(name, "model"), "model", ["config.json"]))


def _on_server(settings: TranslatorSettings, source: str, target: str) -> PromptedModel:
    log.info("Text will be sent to %s, for %s to translate.", settings.server, settings.model)
    server = Server(settings)
    server.check()
    searches: tuple[SearchName, ...] = ("greedy", "sampling") if server.takes_temperature else ("sampling",)
    prompt = Prompt(source, target, settings.prompt or DEFAULT_TEMPLATE, settings.chat)
    return PromptedModel(settings.model, prompt, settings, searches)


def _in_process(settings: TranslatorSettings, source: str, target: str, pin: Pin) -> PromptedModel:
    if not _is_decoder_only(settings.model, pin):
        raise ModelError(f"{settings.model} is not a decoder-only model, so it takes no prompt. Give its name alone.")
    model = CausalModel.resolve(settings.model, pin)
    chat = settings.chat and bool(model.tokenizer.chat_template)
    prompt = Prompt(source, target, settings.prompt or DEFAULT_TEMPLATE, chat)
    return PromptedModel(model.name, prompt, model, ("greedy", "top-k", "sampling"))
