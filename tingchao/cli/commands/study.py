"""Commands for a finished corpus."""

import re
from pathlib import Path
from typing import Annotated, Literal

import typer

from tingchao.cli.options import LLM, MODEL, READING, Files, with_settings
from tingchao.core.settings import Settings
from tingchao.errors import InputError

app = typer.Typer()

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="A study's folder.")]
Svg = Annotated[bool, typer.Option("--svg/--no-svg", help="Draw each figure as SVG, which needs Chrome.")]
By = Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Compare the topics by it, such as tone.")]


@app.command()
@with_settings(*MODEL, "user_dict", "stop_words", "timezone", *READING, *LLM)
def study(
    settings: Settings,
    files: Files,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")] = Path("tingchao-study"),
    model: Annotated[Literal["fused", "glmtopic", "keynmf", "lda"], typer.Option()] = "fused",
    topics: Annotated[str, typer.Option(metavar="N", help="How many; or for lda and keynmf, like 10,20,50.")] = "auto",
    seed: Annotated[int, typer.Option(metavar="N", help="Of the random numbers.")] = 0,
    seeds: Annotated[int, typer.Option(metavar="N", help="How many fits, to see which topics are stable.")] = 3,
    by: By = None,
    seed_phrase: Annotated[str | None, typer.Option(metavar="TEXT", help="Turns keynmf towards a question.")] = None,
    seed_exponent: Annotated[float, typer.Option(metavar="X", help="How sharply it turns.")] = 2.0,
    time_factor: Annotated[bool, typer.Option("--time-factor", help="Have fused find events, not themes.")] = False,
    collapse: Annotated[bool, typer.Option("--collapse", help="Count duplicates and bare reposts once.")] = False,
    min_df: Annotated[int, typer.Option(metavar="N", help="Leave out words in fewer documents.")] = 2,
    max_df: Annotated[float, typer.Option(metavar="SHARE", help="Leave out words in a greater share.")] = 0.5,
    chunk_above: Annotated[int, typer.Option(metavar="N", help="Cut documents of more characters or words.")] = 1000,
    summarize: Annotated[bool, typer.Option("--summarize", help="Model the LLM's key points of each.")] = False,
    prompt: Annotated[Path | None, typer.Option(metavar="FILE", help="Your own prompt for --summarize.")] = None,
    svg: Svg = True,
) -> None:
    """Find the topics of a finished corpus, and write a report and tables."""
    from tingchao.cli.studies import run_study
    from tingchao.ingest.files import read_lines
    from tingchao.study import Options

    options = Options(
        model=model,
        topics="auto" if topics.strip().lower() == "auto" else _numbers(topics, "--topics", "auto, 30 or 10,20,50"),
        seed=seed,
        seeds=seeds,
        seed_phrase=seed_phrase,
        seed_exponent=seed_exponent,
        time_factor=time_factor,
        collapse=collapse,
        min_df=min_df,
        max_df=max_df,
        chunk_above=chunk_above,
        summarize=summarize,
        prompt="\n".join(line.rstrip() for line in read_lines(prompt)).strip() if prompt else None,
    )
    run_study(files, out, options, settings, by or [], svg=svg)


@app.command("study-edit")
@with_settings("language", "timezone")
def study_edit(
    settings: Settings,
    folder: Folder,
    split: Annotated[list[str] | None, typer.Option(metavar="ID,...", help="Into their clusters.")] = None,
    merge: Annotated[list[str] | None, typer.Option(metavar="ID,ID...", help="The first keeps its id.")] = None,
    drop: Annotated[list[str] | None, typer.Option(metavar="ID,...", help="Their documents become unassigned.")] = None,
    rename: Annotated[list[str] | None, typer.Option(metavar="ID=NAME", help="ID= withdraws your name.")] = None,
    stop_words: Annotated[Path | None, typer.Option(metavar="FILE", help="Take these out of the keywords.")] = None,
    place_leftovers: Annotated[bool, typer.Option("--place-leftovers", help="Give the unassigned a topic.")] = False,
    by: By = None,
    reset: Annotated[bool, typer.Option("--reset", help="First undo all earlier edits.")] = False,
    svg: Svg = True,
) -> None:
    """Split, merge, drop, rename or compare a study's topics, and write its files again. Nothing is refitted."""
    from tingchao.cli.studies import save_and_show
    from tingchao.ingest.files import read_words
    from tingchao.study import Study

    loaded = Study.load(folder, settings=settings)
    if reset:
        loaded.reset()
    for topic in (topic for listed in split or () for topic in _numbers(listed, "--split", "3 or 3,7")):
        loaded.split(topic)
    for listed in merge or ():
        loaded.merge(*_numbers(listed, "--merge", "3,7"))
    for listed in drop or ():
        loaded.drop(*_numbers(listed, "--drop", "9 or 9,12"))
    for pair in rename or ():
        if not (found := re.fullmatch(r"\s*(\d{1,9})\s*[=＝](.*)", pair, re.DOTALL)):
            raise InputError(f"--rename takes an id and a name, like 3=口罩短缺, and not {pair!r}.")
        loaded.rename(int(found[1]), found[2])
    loaded.add_stop_words(*read_words(stop_words))
    if place_leftovers:
        loaded.place_leftovers()
    if by:
        loaded.report_by(*by)
    save_and_show(loaded, folder, svg=svg)


@app.command("study-apply")
@with_settings("model_folder", "timezone", *READING, "llm", "llm_url", "llm_model")
def study_apply(
    settings: Settings,
    folder: Folder,
    files: Files,
    weights: Annotated[bool, typer.Option("--weights", help="A column for each topic, not the main one.")] = False,
) -> None:
    """Give new documents a study's topics, as CSV on stdout."""
    from tingchao.cli.studies import apply_study

    apply_study(folder, files, settings, weights=weights)


@app.command()
@with_settings("clickhouse", "user_dict", "text_column", "time_column", "id_column", "reference_time", "date_order")
def evaluate(
    settings: Settings,
    folders: Annotated[list[Path] | None, typer.Argument(metavar="DIR...", help="Studies or data directories.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="DIR", help="A data directory, after those.")] = None,
    labels: Annotated[str | None, typer.Option(metavar="FILE", help="Your own classes: an id and a label.")] = None,
    label_column: Annotated[str | None, typer.Option(metavar="NAME", help="If it is not recognised.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object for each.")] = False,
) -> None:
    """Score studies and tracked runs: coherence, diversity, and agreement with your labels."""
    from tingchao.cli.evaluation import show_evaluation

    if label_column and not labels:
        raise InputError("--label-column needs --labels FILE.")
    show_evaluation([*(folders or ()), *filter(None, [data])], settings, labels, label_column, as_json=as_json)


def _numbers(listed: str, flag: str, example: str) -> list[int]:
    numbers = re.split(r"\s*[,，、]\s*|\s+", listed.strip())
    if not all(re.fullmatch(r"\d{1,9}", number) for number in numbers):
        raise InputError(f"{flag} takes something like {example}, and not {listed!r}.")
    return list(map(int, numbers))
