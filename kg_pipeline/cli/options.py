"""Options and behaviour that several commands share."""

import logging
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

INCOMPLETE = 3
INTERRUPTED = 130


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(self.format(record), err=True)


def verbosity[Command: Callable[..., Any]](command: Command) -> Command:
    """Add --quiet and --verbose, which set the level of the `kg_pipeline` logger and pass no argument."""
    quiet = click.option(
        "-q", "--quiet", is_flag=True, expose_value=False, callback=_set_level, help="Print only problems."
    )
    verbose = click.option(
        "-v", "--verbose", is_flag=True, expose_value=False, callback=_set_level, help="Print each step."
    )
    return quiet(verbose(command))


def _set_level(context: click.Context, option: click.Parameter, given: bool) -> None:
    if given:
        context.meta["kg.level"] = logging.WARNING if option.name == "quiet" else logging.DEBUG
    logger = logging.getLogger("kg_pipeline")
    logger.setLevel(context.meta.get("kg.level", logging.INFO))
    logger.handlers = [_StandardError()]
    logger.propagate = False
    # Libraries log through the root logger, which prints their warnings unless it has a handler.
    logging.basicConfig(
        handlers=[_StandardError() if logger.level == logging.DEBUG else logging.NullHandler()], force=True
    )


@contextmanager
def resumable() -> Iterator[None]:
    """End cleanly on Ctrl-C, and on the SIGTERM with which schedulers stop a job."""
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        logging.getLogger(__name__).warning("Interrupted. Run the same command to resume.")
        raise SystemExit(INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGTERM, handler)


model = click.option(
    "--model", metavar="MODEL", help="A model folder, its URL or a Hugging Face id.  [default: bundled]"
)
threshold = click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="The least confidence of a fact.  [default: the model's]",
)
device = click.option(
    "--device", default="auto", show_default=True, metavar="NAME", help="auto, cpu, cuda or cuda:N."
)
workers = click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Processes to use, one core each.  [default: as many as cores and memory allow]",
)


def neo4j[Command: Callable[..., Any]](command: Command) -> Command:
    """Add --neo4j, --database and --neo4j-secret."""
    server = click.option(
        "--neo4j",
        metavar="URI",
        help="A Neo4j server, such as bolt://localhost:7687. The login is NEO4J_USERNAME and NEO4J_PASSWORD.",
    )
    database = click.option(
        "--database",
        metavar="NAME",
        help="The Neo4j database.  [default: NEO4J_DATABASE, or the home database]",
    )
    secret = click.option(
        "--neo4j-secret",
        metavar="REFERENCE",
        help="A secret that holds the Neo4j password, such as 'type:AwsSecret;name:NAME'.",
    )
    return server(database(secret(command)))
