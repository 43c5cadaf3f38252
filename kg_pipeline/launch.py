"""Start a build: claim the folder, make the job, and run the pipeline."""

import importlib
import logging
import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from kg_pipeline import folder, lock
from kg_pipeline.models.errors import KgError
from kg_pipeline.preflight import make_job
from kg_pipeline.runners import clusters, local
from kg_pipeline.runners.capacity import default_workers
from kg_pipeline.runners.pool import Pool
from kg_pipeline.settings import Options, PathLike, Settings
from kg_pipeline.transforms import ledger, object_store, storage
from kg_pipeline.transforms.extract.model import warm_up
from kg_pipeline.transforms.graph import Graph
from kg_pipeline.transforms.job import STATE, Job, workspace_of

logger = logging.getLogger(__name__)

_STEP_MODULES = ("publish", "transforms.ingest", "transforms.deduplicate", "transforms.write.ontology")


def build(inputs: PathLike | Sequence[PathLike], output: PathLike, **options: Unpack[Options]) -> Graph:
    """Build a graph from files, folders, globs or URLs, or update the one in `output`, as `kg build` does."""
    run(Settings.of(inputs, output, options))
    return folder.open_graph(output)


@contextmanager
def prepare(
    output: PathLike, inputs: PathLike | Sequence[PathLike] = (), **options: Unpack[Options]
) -> Iterator[Job]:
    """Check the options and claim the folder, for a Beam pipeline that runs inside the block."""
    with _open(Settings.of(inputs, output, options), needs_inputs=False) as (job, _):
        yield job


def run(settings: Settings) -> folder.Manifest | None:
    """Run a build. Returns its manifest, or None if the job was only saved as a template."""
    with _open(settings, needs_inputs=True) as (job, pool):

        def wire(pipeline: Any) -> None:
            from kg_pipeline.pipeline import BuildGraph

            _ = pipeline | BuildGraph(job)

        try:
            if settings.runner == "local":
                local.run(wire, pool, settings.beam_options)
            elif not clusters.run(wire, job, settings):
                return None
        except KgError as error:
            if job.neo4j and _manifest_of(job):
                raise KgError(f"{error} The graph itself is built: finish with kg load.") from error
            raise
        manifest = _manifest_of(job)
        if manifest is None:
            raise KgError(f"The job ended without a graph in {job.output}. Check the workers' logs.")
        if job.neo4j and not job.detached:
            from kg_pipeline.transforms.write import neo4j

            logger.info("%s", neo4j.summary(job.workspace))
    if job.aliases:
        job.aliases.report_unmatched(
            folder.open_graph(job.output).batches("entities", ["name", "external_id"])
        )
    for file in manifest["incomplete"]:
        logger.warning("%s was not read to its end. The graph holds what was read; see rejected/.", file)
    return manifest


def _manifest_of(job: Job) -> folder.Manifest | None:
    manifest = folder.find_manifest(job.output)
    return manifest if manifest and manifest["build_id"] == job.build_id else None


@contextmanager
def _open(settings: Settings, *, needs_inputs: bool) -> Iterator[tuple[Job, Pool]]:
    clusters.check(settings)
    object_store.configure(settings.beam_options)
    if os.path.isfile(settings.output):
        raise KgError(f"{settings.output} is a file. Give -o a folder.")
    build_id = uuid.uuid4().hex[:16]
    with storage.explained(settings.output), _claimed(settings.output, build_id, detached=settings.detached):
        previous = folder.find_manifest(settings.output)
        if previous is None:
            folder.check_unused(settings.output)
        else:
            folder.check_whole(settings.output, previous, ("documents", "rejected"))
            settings = settings.continuing(previous)
        if needs_inputs and not settings.inputs and (previous is None or settings.prune):
            raise KgError(
                "There is nothing to read. Name files, folders, globs or URLs, or - for standard input."
            )
        job = make_job(settings, previous, build_id)
        # Loading the model while Beam starts saves a second, but only a build that needs it should pay.
        cached = previous and previous["model"]["fingerprint"] == job.fingerprint
        unfinished = storage.join(job.output, ledger.UNFINISHED_FOLDER, job.fingerprint)
        cold = not cached and not storage.list_files(unfinished)
        with Pool(
            job.workspace,
            # A cluster uses the pool only if it calls back to this process, as Flink's LOOPBACK does.
            job.parallelism if settings.runner == "local" else min(job.parallelism, default_workers()),
            device=job.device,
            beam_options=settings.beam_options,
            warm_up=partial(_warm_up, job, with_model=cold),
        ) as pool:
            yield job, pool


def _warm_up(job: Job, *, with_model: bool) -> None:
    """What a worker does while the launcher is still importing Beam."""
    for module in _STEP_MODULES:
        importlib.import_module(f"kg_pipeline.{module}")
    if with_model:
        warm_up(job)


@contextmanager
def _claimed(output: str, build_id: str, *, detached: bool) -> Iterator[None]:
    """Hold the folder, clearing what earlier builds left, and afterwards what this one leaves."""
    state = Path(output, STATE)
    created = (
        [] if storage.is_url(output) else [path for path in (state, *state.parents) if not path.exists()]
    )
    with lock.claim(output, build_id):
        _clear_workspaces(output)
        try:
            yield
        finally:
            with suppress(OSError):
                if not detached and lock.owner(output) == build_id:
                    _clear_workspaces(output)
                # A first build that got nowhere leaves no folder behind.
                if created and not any(state.glob("**/*.parquet")):
                    storage.delete(str(state))
                    for path in created[1:]:
                        path.rmdir()


def _clear_workspaces(output: str) -> None:
    folder.complete_commit(output)
    storage.delete(workspace_of(output, "").rstrip("/"))
