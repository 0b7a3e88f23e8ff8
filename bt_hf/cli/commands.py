"""The commands. Each parses its options, calls the function of the same name, and prints the result."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, cast
lazy from importlib.metadata import version

import typer
from typer import Argument, Option

import bt_hf
from bt_hf.cli import display
from bt_hf.cli.process import is_main_rank
from bt_hf.cli.publishing import publish
from bt_hf.errors import RecipeError
lazy from bt_hf.cli.stdin import waiting_lines
lazy from bt_hf.pipeline.layout import study_folder
lazy from bt_hf.recipe import CleanSettings, GenerateSettings, Source, parse_overrides, validate
lazy from bt_hf.recipe.studies import StudyName

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

_MODEL_HELP = "A folder, or a Hub id[@revision]. Default: the pair's OPUS-MT model."
Inputs = Annotated[list[str], Argument(metavar="INPUT...", help="Files, prefixes, globs, hf://datasets/..., or -.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="The output folder of `run`, `study` or `generate`.")]
RecipeFile = Annotated[Path, Argument(metavar="RECIPE.yaml")]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...")]
ModelName = Annotated[str | None, Option("--model", help=_MODEL_HELP)]
ServerAddress = Annotated[
    str | None,
    Option("--server", metavar="URL", help="An OpenAI-compatible API that has the model. Its key is BT_HF_API_KEY."),
]
PromptText = Annotated[
    str | None, Option("--prompt", help="For a language model: a prompt with {text}, {source} and {target}.")
]
NoChat = Annotated[bool, Option("--no-chat", help="For a language model: send the prompt as text to complete.")]
Concurrency = Annotated[int | None, Option(help="Requests to a server at once. Default: 32.")]
From = Annotated[str, Option("--from", help="The language that the model reads.")]
To = Annotated[str, Option("--to", help="The language that the model writes.")]
Prefix = Annotated[str | None, Option(help="Text or a >>code<< to put before each input, in place of the usual one.")]
EngineName = Annotated[str, Option("--engine", help="auto, ctranslate2 or transformers.")]
Encoding = Annotated[str, Option(help="The input's text encoding.")]
Changes = Annotated[
    list[str] | None,
    Option(
        "--set",
        metavar="KEY=VALUE",
        help="A recipe setting, such as clean.language=false or input.split=train.",
    ),
]


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"bt-hf {version('bt-hf')}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Back-translation for machine translation."""


@app.command(context_settings={"ignore_unknown_options": True})
def run(
    recipe: RecipeFile,
    overrides: Overrides = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be reused and done, and its cost.")] = False,
) -> None:
    """Back-translate, train, and say whether the model got better."""
    loaded = bt_hf.load_recipe(recipe, overrides or ())
    if dry_run:
        forecast = bt_hf.dry_run(loaded)
        if is_main_rank():
            typer.echo(f"\n{display.forecast(forecast)}")
        return
    results = bt_hf.run(loaded)
    if is_main_rank():
        typer.echo(f"\n{display.summary(results)}\nThe model and the evidence are in {loaded.output}")


@app.command(context_settings={"ignore_unknown_options": True})
def study(
    name: Annotated[str, Argument(metavar="STUDY", help="methods, resources or real-vs-synthetic.")],
    recipe: RecipeFile,
    overrides: Overrides = None,
) -> None:
    """Compare variants of a recipe, and write the recipe of the best."""
    loaded = bt_hf.load_recipe(recipe, overrides or ())
    results = bt_hf.study(cast("StudyName", name), loaded)
    if is_main_rank():
        typer.echo(f"\n{display.study(results)}\nwinner.yaml and the report are in {study_folder(loaded.output, name)}")


@app.command()
def generate(
    inputs: Inputs,
    source: From,
    target: To,
    output: Annotated[Path, Option(help="The folder for the corpus.")],
    model: ModelName = None,
    method: Annotated[
        str, Option(help="tagged, beam, greedy, top-k, sampling, beam-noise or empty-source.")
    ] = "tagged",
    max_sentences: Annotated[int | None, Option(help="Translate no more than this many.")] = None,
    seed: int = 1,
    prefix: Prefix = None,
    server: ServerAddress = None,
    prompt: PromptText = None,
    no_chat: NoChat = False,
    concurrency: Concurrency = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
) -> None:
    """Turn monolingual text into a synthetic parallel corpus."""
    sources, sections = _settings(inputs, encoding, changes, "clean", "generate")
    settings: dict[str, Any] = {"method": method, "max_sentences": max_sentences} | sections["generate"]
    validate(GenerateSettings, settings, "generate")  # before a stray key can meet an argument of its name
    clean = _clean_settings(sections)
    given = _model(model, server, prompt, no_chat, concurrency)
    results = bt_hf.generate(sources, given, source, target, output, prefix=prefix, seed=seed, clean=clean, **settings)
    if is_main_rank():
        typer.echo(f"{display.summary(results)}\nThe corpus is in {output}")


@app.command()
def translate(
    source: From,
    target: To,
    model: ModelName = None,
    beam_size: int = 5,
    quantize: Annotated[
        bool, Option("--quantize", help="Use int8, or half precision on a GPU: faster, not exact.")
    ] = False,
    prefix: Prefix = None,
    server: ServerAddress = None,
    prompt: PromptText = None,
    no_chat: NoChat = False,
    concurrency: Concurrency = None,
    engine: EngineName = "auto",
    encoding: Encoding = "utf-8",
) -> None:
    """Translate stdin to stdout, line for line."""
    chunks = waiting_lines(encoding)
    options: dict[str, Any] = {
        "prefix": prefix,
        "beam_size": beam_size,
        "quantize": quantize,
        "engine": engine,
    }
    given = _model(model, server, prompt, no_chat, concurrency)
    for lines in bt_hf.translate_stream(chunks, given, source, target, **options):
        sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
        sys.stdout.buffer.flush()


@app.command()
def evaluate(
    inputs: Inputs,
    source: From,
    target: To,
    models: Annotated[list[str] | None, Option("--model", help=f"{_MODEL_HELP} Repeat it to compare.")] = None,
    metrics: Annotated[
        list[str] | None, Option("--metric", help="chrf++ or comet, besides BLEU and chrF. Repeat it for both.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with every digit.")] = False,
    prefix: Prefix = None,
    server: ServerAddress = None,
    prompt: PromptText = None,
    no_chat: NoChat = False,
    concurrency: Concurrency = None,
    engine: EngineName = "auto",
    encoding: Encoding = "utf-8",
    changes: Changes = None,
) -> None:
    """Score models, and test each against the first."""
    sources, _ = _settings(inputs, encoding, changes)
    options: dict[str, Any] = {"prefix": prefix, "engine": engine}
    names: Sequence[str | None] = models or []
    given = [_model(name, server, prompt, no_chat, concurrency) for name in names or [None]]
    scores = bt_hf.evaluate(sources, given, source, target, metrics=metrics or (), **options)
    dumped = {name: value.model_dump() for name, value in scores.items()}
    typer.echo(json.dumps(dumped, indent=2) if as_json else display.scores_table({"": scores}))


@app.command()
def clean(
    inputs: Inputs,
    source: Annotated[str, Option("--from", help="The language of the text, or of its first side.")],
    target: Annotated[str | None, Option("--to", help="The second language of a parallel corpus.")] = None,
    rejects: Annotated[Path | None, Option(help="A new file for the dropped rows, with reasons.")] = None,
    held_out: Annotated[list[str] | None, Option(help="A dev or test set whose sentences are dropped.")] = None,
    encoding: Encoding = "utf-8",
    changes: Changes = None,
) -> None:
    """Print the rows that a run would keep, as TSV."""
    sources, sections = _settings(inputs, encoding, changes, "clean")
    counts = bt_hf.clean(
        sources,
        source,
        target,
        output=sys.stdout.buffer,
        rejects=rejects,
        held_out=held_out or (),
        settings=_clean_settings(sections),
    )
    sys.stdout.buffer.flush()
    typer.echo(display.counts(counts), err=True)


@app.command()
def status(folder: RunFolder) -> None:
    """Show a run's stages with their sizes, and its results."""
    typer.echo(display.status(bt_hf.status(folder)))


@app.command()
def report(folder: RunFolder) -> None:
    """Write the report.html of a finished run or study again."""
    typer.echo(bt_hf.write_report(folder))


@app.command()
def prune(folder: RunFolder) -> None:
    """Delete the stages that the folder's results do not use."""
    typer.echo(f"Freed {display.size(bt_hf.prune(folder))}.")


app.command()(publish)


def _settings(
    inputs: list[str], encoding: str, changes: list[str] | None, *sections: str
) -> tuple[list[bt_hf.Source], dict[str, dict[str, Any]]]:
    """The sources, with the `input.` settings applied, and the `--set` settings of the other sections."""
    tree: dict[str, Any] = {section: {} for section in ("input", *sections)} | parse_overrides(changes or ())
    for section, settings in tree.items():
        if section not in ("input", *sections) or not isinstance(settings, dict):
            starts = " or ".join(f"`{name}.`" for name in ("input", *sections))
            raise RecipeError(f"`--set {section}`: this command takes keys that start with {starts}.")
    sources = [validate(Source, {"path": path, "encoding": encoding} | tree["input"], "input") for path in inputs]
    return sources, tree


def _model(name: str | None, server: str | None, prompt: str | None, no_chat: bool, concurrency: int | None) -> Any:
    """The name alone or, with any option of a language model, the mapping that a recipe would give."""
    options = {"server": server, "prompt": prompt, "chat": False if no_chat else None, "concurrency": concurrency}
    if all(value is None for value in options.values()):
        return name
    if name is None:
        raise RecipeError("--server, --prompt, --no-chat and --concurrency need a --model.")
    return {"model": name, **options}


def _clean_settings(sections: dict[str, dict[str, Any]]) -> CleanSettings:
    return validate(CleanSettings, sections["clean"], "clean")
