import pytest

from bt_hf.errors import RecipeError
from bt_hf.recipe import load_recipe, to_yaml

BASIC = "source: en\ntarget: de\noutput: out\ndata:\n  monolingual: {de: mono.de}\n  bitext: corpus/bitext\n"


@pytest.fixture
def load(tmp_path):
    def load(*overrides, text=BASIC):
        (tmp_path / "recipe.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_recipe(tmp_path / "recipe.yaml", overrides)

    return load


def test_paths_are_relative_to_the_recipe_but_overrides_to_the_working_folder(load, tmp_path, monkeypatch):
    (tmp_path / "here" / "model").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "here")
    recipe = load("data.dev=dev", "data.test.news=[a, hf://datasets/o/n]", "forward=model", "backward=owner/name@v1")
    assert recipe.output == tmp_path / "out"
    assert recipe.data.bitext[0].path == str(tmp_path / "corpus/bitext")
    assert recipe.data.dev[0].path == str(tmp_path / "here/dev")
    assert [source.path for source in recipe.data.test["news"]] == [str(tmp_path / "here/a"), "hf://datasets/o/n"]
    assert (recipe.forward, recipe.backward) == (str(tmp_path / "here/model"), "owner/name@v1")


def test_no_is_norwegian_and_exponents_are_numbers(load):
    recipe = load("train.learning_rate=1e-3", text=BASIC.replace("de", "no"))
    assert (recipe.target, recipe.train.learning_rate) == ("no", 0.001)
    assert recipe.monolingual("no")


def test_null_restores_a_default(load):
    assert load("seed=null", "train.patience=null", text=BASIC + "seed: 7\ntrain: {patience: 9}\n") == load()


def test_prefixes_are_taken_verbatim(load):
    recipe = load("forward_prefix=>>pob<<", "backward_prefix=translate this: ")
    assert (recipe.forward_prefix, recipe.backward_prefix) == (">>pob<<", "translate this: ")


def test_an_override_can_change_one_key_of_a_source(load, tmp_path):
    (source,) = load("data.bitext.encoding=cp1252").data.bitext
    assert (source.path, source.encoding) == (str(tmp_path / "corpus/bitext"), "cp1252")


def test_an_override_of_the_length_replaces_the_recipes(load):
    train = load("train.max_steps=5", text=BASIC + "train: {epochs: 2}\n").train
    assert (train.max_steps, train.epochs) == (5, None)


@pytest.mark.parametrize("saved", [BASIC.replace("\n", "\r\n").encode("utf-8-sig"), BASIC.encode("utf-16")])
def test_a_recipe_saved_on_windows_is_the_same(load, saved):
    assert load(text=saved) == load()


def test_a_resolved_recipe_loads_again(load):
    recipe = load("data.dev=none", "data.test=t", "generate.method=beam-noise")
    assert load(text=to_yaml(recipe.model_dump(mode="json"))) == recipe


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("train.learning_rte=1", "`train`: unknown key `learning_rte`. Did you mean `learning_rate`"),
        ("generate.method=beem", "`generate.method`.*'beam'.*not 'beem'"),
        ("train.real_share=2", "`train.real_share`.*less than 1"),
        ("train.max_steps=true", "`max_steps` cannot be true"),
        ("rounds=2", "needs `data.monolingual.en` too"),
        ("data.monolingual.fr=x", "neither `en` nor `de`"),
        ("data.monolingual=x", "name the language"),
        ("generate.max_sentences=100.000", "without the point"),
        ("target=en", "both `en`"),
        ("generate.select=in-domain", "needs `max_sentences`"),
        ("--num_processes", "launcher's own flags"),
        ("seed=[1", "not valid YAML"),
    ],
)
def test_a_bad_setting_is_named_with_its_remedy(load, override, message):
    with pytest.raises(RecipeError, match=message):
        load(override)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "not a recipe"), (BASIC + "seed: 1\nseed: 2\n", "line 8.*duplicate key"), ("a:\n\tb: 1", "line 2")],
)
def test_a_bad_file_is_named_with_its_line(load, text, message):
    with pytest.raises(RecipeError, match=f"recipe.yaml.*{message}"):
        load(text=text)


@pytest.mark.parametrize(
    ("overrides", "choices"),
    [
        ([], ("greedy", False, True)),
        (["generate.beam_size=5"], ("beam", False, True)),
        (["generate.search=beam"], ("beam", False, True)),
        (["generate.method=beam-noise"], ("beam", True, False)),
        (["generate.method=sampling"], ("sampling", False, False)),
        (["generate.search=greedy", "generate.noise=true"], ("greedy", True, True)),
    ],
)
def test_a_method_is_a_preset_over_search_noise_and_tag(load, overrides, choices):
    settings = load(*overrides).generate
    assert (settings.chosen_search, settings.adds_noise, settings.adds_tag) == choices


def test_the_shipped_recipes_load(pytestconfig):
    files = [file for pattern in ("*.yaml", "wmt/*.yaml") for file in (pytestconfig.rootpath / "recipes").glob(pattern)]
    assert files
    assert all(load_recipe(file).data.monolingual or load_recipe(file).data.synthetic for file in files)
