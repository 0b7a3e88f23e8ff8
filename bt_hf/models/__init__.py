"""Finding models and tokenizing for them. The names here, and `vocabulary`, can be imported without torch."""

from bt_hf.models.model import Model
from bt_hf.models.resolving import resolve_model
from bt_hf.models.tokenizer import FILLER, TAG, Tokenizer

__all__ = ["FILLER", "TAG", "Model", "Tokenizer", "resolve_model"]
