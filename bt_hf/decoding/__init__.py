"""Decoding: two engines under one contract, and the text-level `Translator` over them."""
