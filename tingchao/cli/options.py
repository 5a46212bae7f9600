"""The flags that stand for settings. A command names those that it takes, and gets one Settings."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from tingchao.core.changes import FIELDS
from tingchao.core.settings import load_settings

_FLAGS = {
    "data": ("DIR", "The data directory. [default: tingchao-data]"),
    "clickhouse": ("URL", "A ClickHouse server, in place of --data: http://user:password@host:8123/database"),
    "timezone": ("ZONE", "Show times in it, like UTC or Europe/Paris. [default: Asia/Shanghai]"),
    "language": ("zh|en", "Of briefings, messages and LLM labels. [default: zh]"),
    "encoder": ("NAME", "static, acge, none, or any sentence-transformers model. [default: static]"),
    "model_folder": ("DIR", "A local copy of the encoder's model."),
    "dimensions": ("N", "Cut a Matryoshka model's vectors."),
    "emotion_model": ("NAME", "A Hugging Face classifier of emotion or tone, or its folder. [default: built in]"),
    "emotion_labels": ("A,B,...", "What that classifier's labels mean, in their order, like negative,positive."),
    "method": ("NAME", "fused or glmtopic. [default: fused]"),
    "min_authors": ("N", "Authors to be a topic. [default: 4]"),
    "user_dict": ("FILE", "Your own words, one a line."),
    "stop_words": ("FILE", "Words that are never keywords."),
    "retention_days": ("N", "Erase the text of posts older than this. [default: keep]"),
    **{
        f"{field}_column": ("NAME", f"The column with the {field}, if it is not recognised, or - for none.")
        for field in ("text", "time", "id", "author", "region", "reposts", "comments", "likes", "parent", "followers")
    },
    "verified_column": ("NAME", "The column that says whether the author is verified, if it is not recognised."),
    "encoding": ("NAME", "Of text files, like gb18030 or big5. [default: judged from each file]"),
    "reference_time": ("TIME", "When the file was crawled, for times like 5分钟前."),
    "date_order": ("dmy|mdy|ymd", "For dates like 01/02/2026."),
    "host": ("ADDRESS", "Any but loopback needs TINGCHAO_TOKEN. [default: 127.0.0.1]"),
    "port": ("N", "[default: 8600]"),
    "follow": ("DIR", "Also track the files that appear in this folder, and what is appended to them."),
    "kafka": ("HOST:PORT", "Kafka's brokers, with commas between."),
    "topic": ("NAME", "The Kafka topic of posts. [default: weibo-posts]"),
    "llm": ("NAME", "vllm, zhipu, or openai for any other compatible endpoint."),
    "llm_url": ("URL", "The endpoint, like http://127.0.0.1:8000/v1."),
    "llm_model": ("NAME", "The model that it serves."),
    "llm_budget": ("N", "Calls an hour; 0 is no limit. [default: 120]"),
}

STORAGE = ("data", "clickhouse")
MODEL = ("encoder", "model_folder", "dimensions")
EMOTION = ("emotion_model", "emotion_labels")
TRACKING = (*MODEL, *EMOTION, "method", "min_authors", "user_dict", "stop_words", "retention_days")
READING = (*(name for name in _FLAGS if name.endswith("_column")), "encoding", "reference_time", "date_order")
KAFKA = ("kafka", "topic")
LLM = ("llm", "llm_url", "llm_model", "llm_budget", "language")


def _field(name: str) -> str:
    if name not in FIELDS:
        raise typer.BadParameter(f"{name!r} is not one of {', '.join(FIELDS)}.")
    return name


Since = Annotated[str | None, typer.Option(metavar="TIME", help="From this time on, like '2026-08-15 08:00'.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Up to, and without, this time.")]
TopicId = Annotated[int, typer.Argument(metavar="ID", min=0, max=2**63)]
StoryId = Annotated[int, typer.Argument(metavar="STORY", min=1, max=2**63)]
Fields = Annotated[
    list[str] | None,
    typer.Option(
        "--field", metavar="FIELD", parser=_field, help=f"Only this one of: {', '.join(FIELDS)}. May be repeated."
    ),
]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Its ending names the format.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON Lines, for a program.")]
Top = Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="How many to list.")]
Files = Annotated[
    list[str], typer.Argument(help="Files, folders or zips: CSV, Excel, JSON, Parquet, SQLite. - is stdin.")
]


def with_settings(*names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Replaces a command's first parameter, `settings`, with a flag for each name."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            from tingchao.cli.output import log_to_stderr

            flags = {name: arguments.pop(name) for name in names}
            settings = load_settings(**flags)
            if flags.get("data") and not flags.get("clickhouse"):  # a flag beats a server named in the environment
                settings = settings.model_copy(update={"clickhouse": None})
            log_to_stderr(settings)
            command(settings, **arguments)

        own = list(inspect.signature(command).parameters.values())[1:]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *map(_flag, names))]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _flag(name: str) -> inspect.Parameter:
    metavar, meaning = _FLAGS[name]
    option = typer.Option(f"--{name.replace('_', '-')}", metavar=metavar, help=meaning)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
    )
