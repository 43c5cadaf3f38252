"""Steps as a Beam transform: one linear chain, with a GroupByKey on references before each step."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import apache_beam as beam
from apache_beam.transforms.window import GlobalWindows

from kg_pipeline.transforms.delegation import EXECUTORS, Stage
from kg_pipeline.transforms.exchange import Bucket, Part, Step, run_step, to_table
from kg_pipeline.transforms.job import Job
from kg_pipeline.transforms.plan import SHARD
from kg_pipeline.transforms.spool import spool_documents

type Keyed = tuple[str, Any]
"""A part under its key. Beam codes a plain tuple several times as fast as a named one."""


def keyed(parts: Iterable[Part]) -> list[Keyed]:
    return [(part.key, tuple(part)) for part in parts]


class RunSteps(beam.PTransform):  # type: ignore[misc]
    """Run steps in order, on a PCollection of keyed parts."""

    def __init__(
        self,
        title: str,
        steps: Sequence[Step],
        workspace: str,
        *,
        runs_model: bool = False,
        accelerator: str | None = None,
    ) -> None:
        super().__init__(title)
        self._accelerator = accelerator
        self._stages = [
            Stage(step, workspace, f"{title}-{number}".lower().replace(" ", "-"), title, runs_model)
            for number, step in enumerate(steps, 1)
        ]

    def expand(self, parts: beam.PCollection) -> beam.PCollection:
        for stage in self._stages:
            run = beam.ParDo(_RunStep(stage)).with_output_types(Keyed)
            if self._accelerator:
                run = run.with_resource_hints(accelerator=self._accelerator)
            parts = parts | f"Group {stage.name}" >> beam.GroupByKey() | f"Run {stage.name}" >> run
        return parts


class JobTransform(beam.PTransform):  # type: ignore[misc]
    """A part of a build."""

    def __init__(self, job: Job) -> None:
        super().__init__()
        self.job = job

    def run(self, title: str, *steps: Step, runs_model: bool = False) -> RunSteps:
        accelerator = self.job.accelerator if runs_model else None
        return RunSteps(title, steps, self.job.workspace, runs_model=runs_model, accelerator=accelerator)


def start(source: beam.pvalue.PValue, job: Job) -> beam.PCollection:
    """What the first step receives: a call to wake it, and any documents of the user's own pipeline."""
    # Dask keeps the number of partitions that a pipeline starts with, so there is a copy for each worker.
    wake = source.pipeline | beam.Create(keyed([Part(0, 1)]) * job.parallelism, reshuffle=False)
    if not isinstance(source, beam.PCollection):
        return wake
    batches = source | beam.WindowInto(GlobalWindows()) | beam.BatchElements(1000, 1000)
    spooled = batches | "Spool" >> beam.FlatMap(_spool, job).with_output_types(Keyed)
    return (wake, spooled) | beam.Flatten()


def _spool(documents: list[Any], job: Job) -> list[Keyed]:
    bucket = Bucket(job.workspace, "spool", [Part(0, 1)])
    bucket.send_to(0, "spooled", to_table([spool_documents(documents, job.workspace)], SHARD))
    return keyed(bucket.outgoing())


class _RunStep(beam.DoFn):  # type: ignore[misc]
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def start_bundle(self) -> None:
        self._executor = EXECUTORS.get(self._stage.workspace)
        self._waiting: list[list[Part]] = []

    def process(self, group: Any) -> Any:
        parts = [Part(*fields) for fields in group[1]]
        if self._executor:
            self._waiting.append(parts)
            return []
        return keyed(run_step(self._stage.step, self._stage.workspace, self._stage.name, parts))

    def finish_bundle(self) -> Iterator[Any]:
        if self._executor and self._waiting:
            yield from map(GlobalWindows.windowed_value, keyed(self._executor(self._stage, self._waiting)))
