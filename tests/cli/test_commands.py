import json
import subprocess
import sys
from importlib.metadata import version

import datasets
import pytest
import sacrebleu

import bt_hf
from tests.launching import ACCELERATE, BT_HF, ROUND


def command(*arguments, stdin=b"", status=0, python=()):
    line = [sys.executable, *python, *BT_HF[1:], *map(str, arguments)]
    done = subprocess.run(line, input=stdin, capture_output=True)
    assert done.returncode == status and b"Traceback" not in done.stderr, done.stderr.decode()
    assert b"leaked" not in done.stderr  # what some libraries print if they are not collected at exit
    return done.stdout.decode(), done.stderr.decode()


def test_the_launcher_runs_a_round_and_prints_the_table(toy, tmp_path):
    line = [*ACCELERATE, ROUND, toy.recipe(tmp_path), "train.max_steps=40"]
    printed = subprocess.run(line, capture_output=True, text=True, check=True).stdout
    assert "round 1 (kept)" in printed and "tok:13a" in printed and "Better: round 1" in printed


def test_translate_keeps_line_for_line_and_scores_as_evaluate_does(toy):
    direction = ["--from", "xx", "--to", "yy"]
    weak, strong = toy.folder / "weak-xx-yy", toy.folder / "xx-yy"
    text = "\ufeff\r\n" + "\r\n".join(toy.lines("test.xx"))
    blank, *lines = command("translate", "--model", weak, *direction, stdin=text.encode())[0].split("\n")[:-1]
    printed, _ = command("evaluate", toy.folder / "test", "--model", weak, "--model", strong, *direction, "--json")
    scores = json.loads(printed)
    assert blank == "" and len(lines) == 60
    assert scores[str(weak)]["bleu"]["score"] == sacrebleu.corpus_bleu(lines, [toy.lines("test.yy")]).score
    assert scores[str(strong)]["bleu"]["p_values"][str(weak)] < 0.01


def test_generate_reads_stdin_and_writes_the_marked_source_beside_the_clean_one(toy, tmp_path):
    options = ["--model", toy.folder / "yy-xx", "--from", "yy", "--to", "xx", "--output", tmp_path / "corpus"]
    stdin = (toy.folder / "mono.yy").read_bytes()
    printed, _ = command("generate", "-", *options, "--set", "generate.noise=true", "--max-sentences", 99, stdin=stdin)
    corpus = datasets.load_dataset(str(tmp_path / "corpus"), split="train", cache_dir=tmp_path / "cache")
    assert "kept 99 of 99" in printed
    assert all(source.startswith("<BT> ") for source in corpus["training_source"])
    assert any("<blank>" in source for source in corpus["training_source"])
    assert [row["yy"] for row in corpus["translation"]] == toy.lines("mono.yy")[:99]
    assert not any("<" in row["xx"] for row in corpus["translation"])


@pytest.mark.parametrize("engine", ["ctranslate2", "transformers"])
@pytest.mark.parametrize("method", ["beam", "greedy", "top-k", "sampling"])
def test_each_search_gives_an_aligned_corpus(toy, tmp_path, engine, method):
    model = str(toy.folder / "yy-xx")
    bt_hf.generate(
        toy.folder / "test.yy", model, "yy", "xx", tmp_path / "out", method=method, engine=engine, shard_size=25
    )
    corpus = datasets.load_dataset(str(tmp_path / "out"), split="train", cache_dir=tmp_path / "cache")
    right = sum(row["translation"]["xx"] == toy.lines("test.xx")[row["id"] - 1] for row in corpus)
    assert corpus.column_names == ["id", "translation", "score"]
    assert right >= 56 if method in ("beam", "greedy") else 15 < right < 59


def test_clean_prints_rows_and_counts_without_torch(tmp_path):
    (tmp_path / "pairs.tsv").write_text("Good morning.\tGuten Morgen.\n" * 2 + "Thank you.\tDanke schön.\n")
    rows, notes = command("clean", tmp_path / "pairs.tsv", "--from", "en", "--to", "de", python=["-X", "importtime"])
    assert rows == "Good morning.\tGuten Morgen.\nThank you.\tDanke schön.\n"
    assert "kept 2 of 3" in notes and "1  duplicate" in notes and " torch\n" not in notes


def test_status_and_help_need_no_torch(toy_run):
    printed, imports = command("status", toy_run, python=["-X", "importtime"])
    assert "Training round 1, xx to yy" in printed and "Finished." in printed and "Better: round 1" in printed
    printed, more_imports = command("--help", python=["-X", "importtime"])
    assert "generate" in printed and " typer\n" in more_imports and " torch\n" not in imports + more_imports


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.epoch=1", "Did you mean `epochs`"),
        ("data.bitext=./nowhere", "`data.bitext`: "),
        ("backward=./nowhere", "`backward`: There is no model folder"),
    ],
)
def test_errors_arrive_before_any_work_and_without_a_traceback(toy, tmp_path, override, message):
    _, notes = command("run", toy.recipe(tmp_path), override, status=1, python=["-X", "importtime"])
    assert message in notes and " transformers\n" not in notes


def test_translate_answers_a_line_before_its_input_ends(toy):
    line = [*BT_HF, "translate", "--model", toy.folder / "xx-yy", "--from", "xx", "--to", "yy"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for source, target in zip(toy.lines("dev.xx")[:2], toy.lines("dev.yy"), strict=False):
            process.stdin.write(source + "\n")
            process.stdin.flush()
            assert process.stdout.readline() == target + "\n"


def test_a_stop_that_a_library_swallows_still_stops():
    script = """
import os, signal, time
from bt_hf.cli.process import as_command
with as_command():
    try:
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(30)
    except:
        print("swallowed")
    try:
        time.sleep(30)
    finally:
        time.sleep(0.5)
        print("cleaned up")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (143, "swallowed\ncleaned up\n")
    assert "run the same command again" in done.stderr


def test_version():
    assert command("--version")[0] == f"bt-hf {version('bt-hf')}\n"
