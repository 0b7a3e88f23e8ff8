import getpass
import re

import pytest
from lxml import html
from sacrebleu import sentence_chrf

from bt_hf.corpus.rejects import rejects_writer
from bt_hf.files import lines_in, write_lines
from bt_hf.pipeline.results import CountsRecord
from bt_hf.recipe import load_recipe, to_yaml
from bt_hf.report import changes

HOSTILE = '</p></svg><script>alert(1)</script><img src=x onerror="alert(1)"> {{ 7*7 }} $\\frac$ &amp;'


def texts(page, path):
    return [" ".join(element.text_content().split()) for element in page.xpath(path)]


def sections(page):
    return page.xpath("//section/@id")


def rename_test_set(results, folder, name):
    tree = load_recipe(folder / "recipe.yaml").model_dump(mode="json")
    for by_set in (tree["data"]["test"], results.forward.sets, results.forward.scores, results.forward.translations):
        by_set[name] = by_set.pop("toy")
    for timing in results.timings:
        timing.set_name = name if timing.set_name == "toy" else timing.set_name
    (folder / "recipe.yaml").write_text(to_yaml(tree))


def test_the_page_has_the_results_figures(results, page_of):
    page, scores = page_of(results), results.forward.scores["toy"]
    bleu, chrf = scores["round 1"].bleu, scores["round 1"].chrf
    assert sections(page) == ["scores", "keeping", "curves", "rounds", "cleaning", "pairs", "changes", "time", "words"]
    assert ": ".join(texts(page, "//h1 | //p[@class='lead']")).lower() == results.verdict.lower()
    gains = [f"{bleu.score - scores[baseline].bleu.score:+.1f}" for baseline in ("start", "control")]
    assert texts(page, "//li[@class='better']//strong") == gains
    assert texts(page, "//tbody[tr/th='toy']/tr[@class='kept']/td") == [
        "round 1 kept",
        f"{bleu.score:.1f} ± {bleu.interval:.1f}",
        *(f"{p:.3f}" for p in bleu.p_values.values()),
        f"{chrf.score:.1f} ± {chrf.interval:.1f}",
        *(f"{p:.3f}" for p in chrf.p_values.values()),
    ]
    assert {bleu.signature, chrf.signature} <= set(texts(page, "//code"))
    assert {"round 1", "control"} <= set(texts(page, "//*[@id='curves']//text"))
    assert f"{bleu.score:.1f}" in texts(page, "//*[@id='rounds']//text")
    assert texts(page, "//*[@id='time']//tbody//td[1]") == [timing.title for timing in results.timings]


def test_the_page_is_self_contained_and_the_same_each_time(results, page_of):
    page = page_of(results)
    assert page.xpath("//meta[@http-equiv='Content-Security-Policy']/@content")[0].startswith("default-src 'none'")
    assert not page.xpath("//script | //link | //@src")
    ids, links = page.xpath("//@id"), page.xpath("//@*[contains(name(), 'href')]")
    assert len(ids) == len(set(ids))
    assert set(links) <= {f"#{name}" for name in ids}
    assert html.tostring(page) == html.tostring(page_of(results))


@pytest.mark.parametrize("name", ["/srv/secret/test", f"secret of {getpass.getuser()}"])
def test_paths_and_user_names_are_left_out(results, page_of, folder, toy, name):
    rename_test_set(results, folder, name)
    page = html.tostring(page_of(results), encoding="unicode")
    assert not re.search("|".join(map(re.escape, ["secret", str(toy.folder.parent), str(folder)])), page)
    assert "Translating with start, xx to yy: test set 1" in page


def test_hostile_text_stays_text(results, page_of, folder):
    name, corpus = '<img src="x"> $x^$ {{ 1 }}', results.corpora[0]
    corpus.samples[0]["xx"] = HOSTILE
    write_lines(folder / results.forward.sets["toy"].source, [HOSTILE] * 60)
    write_lines(folder / results.forward.translations["toy"]["start"], [HOSTILE] * 60)
    with rejects_writer(folder / "dropped.tsv", ["yy"]) as write:
        write([(1, "duplicate", "/srv/secret", [HOSTILE]), (2, "duplicate", "/srv/secret", ["=1+1\0"])])
    results.cleaning = {
        "bitext": CountsRecord(read=4000, kept=3000, dropped={"duplicate": 1000}, rejects="dropped.tsv")
    }
    results.forward.start.name = HOSTILE
    rename_test_set(results, folder, name)

    page = page_of(results)
    assert not page.xpath("//script | //img | //@onerror")
    assert "secret" not in page.text_content()
    assert HOSTILE in texts(page, "//*[@id='pairs']//p")
    assert HOSTILE in texts(page, "//dd[@class='before']")
    assert texts(page, "(//*[@class='reason'])[1]//p") == ["duplicate 1,000 (25.0%)", HOSTILE, "=1+1�"]
    assert f"BLEU on {name}, by round" in texts(page, "//figcaption")


def test_the_largest_changes_come_first(results, page_of, folder):
    references = lines_in(folder / results.forward.sets["toy"].reference)
    before, after, shorter = list(references), list(references), references[3].rpartition(" ")[0]
    before[3], before[7], after[9] = shorter, "", "qqq"
    for system, lines in (("start", before), ("round 1", after)):
        write_lines(folder / results.forward.translations["toy"][system], lines)
    page = page_of(results)
    gain = 100 - sentence_chrf(shorter, [references[3]]).score
    assert texts(page, "//article//strong") == ["+100.0", f"+{gain:.1f}", "−100.0"]
    assert texts(page, "//article[2]//mark") == [references[3].split()[-1]]
    assert "on 2 and loses on 1 of 60 sentences." in texts(page, "//*[@id='changes']/p")[0]


def test_a_large_test_set_is_sampled(results, page_of, monkeypatch):
    monkeypatch.setattr(changes, "_COMPARED", 20)
    assert "of 20 sentences, taken at even steps from 60." in texts(page_of(results), "//*[@id='changes']/p")[0]


def test_a_kept_start_is_set_against_its_best_rival(results, page_of):
    results.forward.chosen = "start"
    results.forward.scores["dev"]["start"].bleu.score = 100
    page = page_of(results)
    assert texts(page, "//h1") == ["Not better, so the starting model was kept"]
    assert "round 1, which was not kept," in texts(page, "//*[@id='changes']/p")[0]


def test_sections_with_nothing_to_show_are_left_out(results, page_of):
    results.checked, results.corpora, results.backward = False, [], None
    results.forward.evidence = "none"
    results.forward.scores = results.forward.translations = {}
    for training in results.forward.trainings.values():
        for check in training.checks:
            check.dev = None
    page = page_of(results)
    assert texts(page, "//h1 | //figcaption") == ["Nothing was checked", "Training loss"]
    assert sections(page) == ["keeping", "curves", "cleaning", "time", "words"]


def test_rounds_follow_one_another_along_the_steps(results, page_of):
    forward = results.forward
    for by_system in (forward.trainings, *forward.scores.values()):
        by_system["round 2"] = by_system["round 1"]
    page = page_of(results)
    labels = texts(page, "(//*[@id='curves']//svg)[1]//text")
    assert "round 2" in labels
    assert int(labels[labels.index("step") - 1]) > 1.5 * forward.trainings["round 1"].steps
    assert "round 2" in texts(page, "//*[@id='rounds']//text")
