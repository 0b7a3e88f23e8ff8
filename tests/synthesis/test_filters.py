import pyarrow as pa
import pytest

from bt_hf.corpus import Counts, HeldOut
from bt_hf.synthesis.filters import fault, sound_pairs, usual_ratio

GERMAN = "Ein Mann fährt mit dem Rad die Straße hinunter."


def test_bad_pairs_go_with_their_reason_and_the_rest_stay_aligned(tmp_path):
    rows = [
        ("A man rides a bike down the street.", GERMAN, True, None),
        (" . ", GERMAN, True, "empty"),
        ("A man rides a bike down the", GERMAN, False, "cut off"),
        ("A man rides a bike a bike a bike a bike.", GERMAN, True, "looping"),
        (GERMAN, GERMAN, True, "copied"),
        ("A man.", GERMAN, True, "badly proportioned"),
        ("Two dogs play.", "Zwei Hunde spielen.", True, "in a dev or test set"),
        ("Never, never, never, he said.", "Niemals, niemals, niemals, sagte er.", True, None),
        ("It costs 1000000 euros.", "Es kostet 1000000 Euro.", True, None),
    ]
    sources, targets, finished, reasons = map(list, zip(*rows, strict=True))
    table = pa.table({"row_id": range(9), "de": targets, "en": sources, "score": [0.0] * 9, "finished": finished})
    held_out, counts = HeldOut([pa.table({"en": ["two dogs play"], "de": ["Hunde toben."]})]), Counts()
    kept = pa.Table.from_batches(sound_pairs([table], "en", "de", held_out, counts, tmp_path / "dropped.tsv"))
    assert kept.select(["row_id", "en", "de"]).to_pylist() == [
        {"row_id": row, "en": sources[row], "de": targets[row]} for row in (0, 7, 8)
    ]
    assert counts == Counts(9, 3, dict.fromkeys(filter(None, reasons), 1))
    assert "copied\tsynthetic\t" + GERMAN in (tmp_path / "dropped.tsv").read_text()


@pytest.mark.parametrize(("source", "target"), [("en", "zh"), ("zh", "en"), ("ja", "th"), ("ar", "en")])
def test_human_translations_pass_in_any_script(shared, source, target):
    sides = [(shared / f"data/scripts/ntrex.{code}").read_text().splitlines() for code in (source, target)]
    ratio = usual_ratio(*sides)
    assert sum(not fault(*pair, True, ratio) for pair in zip(*sides, strict=True)) >= 0.97 * len(sides[0])
