import io
import sys
from pathlib import Path

import pytest

from bt_hf.corpus import Counts, clean, read
from bt_hf.recipe import CleanSettings, Source

SENTENCES = [
    (
        "The government announced a new plan for the railways.",
        "Die Regierung kündigte einen neuen Plan für die Bahn an.",
    ),
    ("Two children are playing with a dog in the garden.", "Zwei Kinder spielen im Garten mit einem Hund."),
    ("We have not received any answer to our letter yet.", "Wir haben noch keine Antwort auf unseren Brief erhalten."),
    ("The weather will be much colder at the weekend.", "Das Wetter wird am Wochenende deutlich kälter."),
    ("She bought fresh bread and cheese at the market.", "Sie kaufte auf dem Markt frisches Brot und Käse."),
    ("Nobody knows why the meeting was cancelled today.", "Niemand weiß, warum die Sitzung heute abgesagt wurde."),
]


@pytest.fixture
def pairs():
    return list(SENTENCES)


@pytest.fixture
def write(tmp_path):
    """Save text, bytes or rows under a name, and return the path."""

    def write(name, content):
        if isinstance(content, list):
            content = "".join((row if isinstance(row, str) else "\t".join(row)) + "\n" for row in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture(scope="session")
def rows():
    """Read a path into tuples."""

    def rows(path, languages="en de", **settings):
        batches = read([Source(path=str(path), **settings)], languages.split())
        return [tuple(row.values()) for batch in batches for row in batch.to_pylist()]

    return rows


@pytest.fixture(scope="session")
def cleaned():
    """Clean some paths into a list of records, and the counts."""

    def cleaned(paths, languages, settings=None, **options):
        sources = [Source(path=str(path)) for path in (paths if isinstance(paths, list) else [paths])]
        counts = Counts()
        batches = clean(sources, languages.split(), CleanSettings(**settings or {}), counts, **options)
        records = [record for batch in batches for record in batch.to_pylist()]
        assert counts.read == counts.kept + sum(counts.dropped.values())
        assert counts.kept == len(records)
        return records, counts

    return cleaned


@pytest.fixture
def stdin(monkeypatch):
    return lambda text: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


@pytest.fixture(scope="session")
def cases():
    """Small model-written files, each in the shape of one that users have."""
    return Path(__file__).parent / "cases"
