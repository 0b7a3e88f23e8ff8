import pyarrow as pa
import pytest

from bt_hf.corpus import Counts, HeldOut
from bt_hf.corpus.dropping import drop_rows
from bt_hf.synthesis.filters import PairFilter, fault, usual_ratio
from tests.fitting import text_of

GERMAN = "Ein Mann fährt mit dem Rad die Straße hinunter."


def test_bad_pairs_go_with_their_reason_and_the_rest_stay_aligned(tmp_path):
    rows = [
        ("A man rides a bike down the street.", GERMAN, None, None),
        (" . ", GERMAN, None, "empty"),
        ("A man rides a bike down the", GERMAN, "cut off", "cut off"),
        ("A man rides a bike a bike a bike a bike.", GERMAN, None, "looping"),
        (GERMAN, GERMAN, None, "copied"),
        ("A man.", GERMAN, None, "badly proportioned"),
        ("Two dogs play.", "Zwei Hunde spielen.", None, "in a dev or test set"),
        ("Never, never, never, he said.", "Niemals, niemals, niemals, sagte er.", None, None),
        ("It costs 1000000 euros.", "Es kostet 1000000 Euro.", None, None),
        ("A man stands by 6 crates.", "Ein Mann steht vor 36 Kisten.", None, "numbers differ"),
        ("Hello, open the file now.", "Hallo {name}, öffne die Datei.", None, "placeholders differ"),
    ]
    sources, targets, faults, reasons = map(list, zip(*rows, strict=True))
    table = pa.table({"row_id": range(11), "de": targets, "en": sources, "drop_reason": faults})
    held_out, counts = HeldOut([pa.table({"en": ["two dogs play"], "de": ["Hunde toben."]})]), Counts()
    judged = PairFilter("en", "de", held_out, usual_ratio(sources, targets))(*text_of(table, tmp_path).shards)
    (kept,) = drop_rows([("synthetic", judged)], ["en", "de"], counts, tmp_path / "dropped.tsv")
    assert kept.select(["row_id", "en", "de"]).to_pylist() == [
        {"row_id": row, "en": sources[row], "de": targets[row]} for row in (0, 7, 8)
    ]
    assert counts == Counts(11, 3, dict.fromkeys(filter(None, reasons), 1))
    assert "copied\tsynthetic\t" + GERMAN in (tmp_path / "dropped.tsv").read_text()


@pytest.mark.parametrize(("source", "target"), [("en", "zh"), ("zh", "en"), ("ja", "th"), ("ar", "en")])
def test_human_translations_pass_in_any_script(shared, source, target):
    sides = [(shared / f"data/scripts/ntrex.{code}").read_text().splitlines() for code in (source, target)]
    ratio = usual_ratio(*sides)
    assert sum(not fault(*pair, None, ratio) for pair in zip(*sides, strict=True)) >= 0.97 * len(sides[0])
