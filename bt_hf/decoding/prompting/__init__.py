"""Translating by prompting a language model, on a server or in this process. Only `local` imports torch."""

from bt_hf.decoding.prompting.model import PromptedModel

__all__ = ["PromptedModel"]
