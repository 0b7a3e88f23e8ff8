"""Reading corpora in the formats that people have, and cleaning them."""

from bt_hf.corpus.checking import check, read_whole
from bt_hf.corpus.counts import Counts
from bt_hf.corpus.fingerprints import fingerprint, spool_stdin
from bt_hf.corpus.held_out import HeldOut
from bt_hf.corpus.lines import read_lines
from bt_hf.corpus.pairing import paired
from bt_hf.corpus.reading import read
from bt_hf.corpus.references import references
from bt_hf.corpus.selection import select_in_domain
from bt_hf.corpus.sentences import join_sentences, split_sentences
from bt_hf.corpus.streaming import clean
from bt_hf.corpus.writing import spread, write_tsv

__all__ = [
    "Counts",
    "HeldOut",
    "check",
    "clean",
    "fingerprint",
    "join_sentences",
    "paired",
    "read",
    "read_lines",
    "read_whole",
    "references",
    "select_in_domain",
    "split_sentences",
    "spool_stdin",
    "spread",
    "write_tsv",
]
