import shutil

import pytest
from lxml import html

import bt_hf
from bt_hf.report.study import render_study

HOSTILE = '</p></svg><script>alert(1)</script><img src=x onerror="alert(1)"> {{ 7*7 }} $\\frac$ &amp;'


@pytest.fixture
def output(toy_study, tmp_path):
    return shutil.copytree(toy_study, tmp_path / "run")


@pytest.fixture
def study(output):
    return bt_hf.status(output).studies["methods"]


def texts(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


def test_the_page_opens_with_the_verdict_and_has_the_studys_figures(output, study):
    file = output / "studies/methods/report.html"
    first = file.read_text()
    file.unlink()
    assert bt_hf.write_report(output) == bt_hf.write_report(file.parent) == file and file.read_text() == first
    page = html.fromstring(first)
    assert page.xpath("//section/@id") == [
        "scores",
        "richness",
        "curves",
        "cleaning",
        "pairs",
        "changes",
        "time",
        "words",
    ]
    assert ". ".join(texts(page, "//h1 | //p[@class='lead']")) == study.verdict.replace("\n", " ").replace("`", "")
    rows = texts(page, "//*[@id='scores']//tbody[tr/th='toy']/tr")
    assert all(
        f"{s.bleu.score:.1f} ± {s.bleu.interval:.1f}" in row
        for row, s in zip(rows, study.scores["toy"].values(), strict=True)
    )
    assert texts(page, "//*[@id='richness']//td[2]") == [f"{r.perplexity:,.1f}" for r in study.richness.values()]
    assert len(page.xpath("//*[@id='curves']//svg")) == 8
    assert str(output.parent) not in first and not page.xpath("//script | //link | //*[@src]")


def test_corpus_text_stays_text_and_a_path_as_a_sets_name_is_hidden(output, study):
    study.variants["greedy"].runs[0].corpora[0].samples[0]["yy"] = HOSTILE
    runs = [variant.runs[0] for variant in study.variants.values()]
    for by_set in (
        study.scores,
        *(d for run in runs for d in (run.forward.sets, run.forward.scores, run.forward.translations)),
    ):
        by_set["/home/ada/secret"] = by_set.pop("toy")

    text = render_study(study, output)
    page = html.fromstring(text)
    assert HOSTILE in texts(page, "//*[@id='pairs']//p") and not page.xpath("//script | //img")
    assert "secret" not in text and "BLEU on test set 1" in text
