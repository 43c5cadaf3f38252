"""Flink, Dataflow and Dask: the options that each needs, and those that cannot work there."""

import importlib
import logging
import os
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from kg_pipeline.models.errors import KgError
from kg_pipeline.settings import Settings
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.job import Job

logger = logging.getLogger(__name__)

DEFAULT_PARALLELISM = 16
DEFAULT_ACCELERATOR = "type:nvidia-l4;count:1;install-nvidia-driver:latest"
"""PyPI's torch is built for CUDA 13, and Dataflow's default driver may be older."""

_RUNNERS = {
    "flink": "apache_beam.runners.portability.flink_runner.FlinkRunner",
    "dataflow": "apache_beam.runners.dataflow.dataflow_runner.DataflowRunner",
    "dask": "apache_beam.runners.dask.dask_runner.DaskRunner",
}
_REQUIRED = {
    "dataflow": ("project", "region", "temp_location", "sdk_container_image"),
    "dask": ("dask_client_address",),
}
_REFUSED = {
    "runner": "Choose the runner with kg's own --runner, before the --.",
    "direct_running_mode": "It opens ports on every interface. Use --workers, before the --.",
    "direct_num_workers": "Use --workers, before the --.",
    "streaming": "A build is a batch job.",
}
_SECRETS = re.compile(r"(s3|aws)_(secret_access_key|session_token)")
_LOOPBACK = re.compile(r"localhost|127\.[\d.]+|::1")


def check(settings: Settings) -> None:
    """Refuse what would fail on the workers, or succeed there and leave nothing behind."""
    runner, given = settings.runner, _given(settings)
    if runner not in ("local", *_RUNNERS):
        raise KgError(f'There is no runner "{runner}". Choose local, {", ".join(_RUNNERS)}.')
    for name in given.keys() & _REFUSED.keys():
        raise KgError(f"Beam's --{name} cannot be used. {_REFUSED[name]}")
    if settings.accelerator and (runner != "dataflow" or settings.device == "cpu"):
        raise KgError(
            "--accelerator asks Dataflow for GPUs. Use it with --runner dataflow, and not on the CPU."
        )
    if runner == "local":
        return
    if missing := [f"--{name}" for name in _REQUIRED.get(runner, ()) if not given.get(name)]:
        raise KgError(f"--runner {runner} needs {', '.join(missing)}. Give Beam's options after --.")
    for name in filter(_SECRETS.fullmatch, given):
        raise KgError(
            f"--{name} would be saved in the job. Give the workers a role, or set it in their environment."
        )
    if _is_isolated(runner, given):
        _check_reachable(settings)


def _is_isolated(runner: str, given: dict[str, str]) -> bool:
    """Whether the workers run in containers that share no folder with the launcher."""
    if runner != "flink":
        return runner == "dataflow"
    embedded = given.get("flink_master", "[auto]") in ("[auto]", "[local]")
    return given.get("environment_type", "LOOPBACK" if embedded else "DOCKER") == "DOCKER"


def _check_reachable(settings: Settings) -> None:
    where = f"the workers of --runner {settings.runner} cannot reach"
    model = [settings.model] if settings.model and os.path.isabs(settings.model) else []
    for path in (settings.output, *settings.files, *model):
        if not storage.is_url(path):
            raise KgError(f"{path} is on this machine, which {where}. Use a gs:// or s3:// URL.")
    if settings.runner == "flink" and not _given(settings).get("environment_config"):
        raise KgError(
            "Docker workers need an image with kg-pipeline. Give --environment_config=IMAGE after --."
        )
    if settings.neo4j and _LOOPBACK.fullmatch(urlsplit(settings.neo4j).hostname or ""):
        raise KgError(f"--neo4j names this machine, which {where}. Give the server's own address.")
    if settings.neo4j and not settings.neo4j_secret:
        raise KgError(
            f"NEO4J_PASSWORD stays on this machine, which {where}. Name a secret with --neo4j-secret."
        )


def accelerator(settings: Settings) -> str | None:
    """The resource hint for the model step."""
    if settings.runner == "dataflow" and settings.device.startswith("cuda"):
        return settings.accelerator or DEFAULT_ACCELERATOR
    return settings.accelerator


def beam_options(job: Job, settings: Settings) -> list[str]:
    """The runner's defaults, then the user's options, which override them."""
    # A process for each core, unless there are GPUs: then one process keeps one model on each.
    on_gpus = bool(job.accelerator) or job.device.startswith("cuda")
    defaults = {
        "dask": ["--dask_partition_size=1"],
        "flink": [
            "--flink_version=1.20",
            "--sdk_location=container",
            f"--parallelism={settings.workers or -1}",
            f"--sdk_worker_parallelism={1 if on_gpus else 0}",
            # By default Flink restarts its Python workers between stages, which would reload the model.
            "--environment_cache_millis=600000",
        ],
        "dataflow": [
            f"--job_name=kg-{job.build_id}",
            "--sdk_location=container",
            f"--staging_location={_given(settings).get('temp_location')}",
            "--experiments=no_use_multiple_sdk_containers"
            if on_gpus
            else "--number_of_worker_harness_threads=1",
        ],
    }
    return [*defaults[settings.runner], *settings.beam_options]


def make_pipeline(job: Job, settings: Settings) -> Any:
    import apache_beam as beam
    from apache_beam.options.pipeline_options import PipelineOptions

    module, _, name = _RUNNERS[settings.runner].rpartition(".")
    runner = getattr(importlib.import_module(module), name)()
    return beam.Pipeline(runner, PipelineOptions(beam_options(job, settings)))


def run(wire: Callable[[Any], None], job: Job, settings: Settings) -> bool:
    """Submit the pipeline that `wire` builds, and wait. Returns False for a template or a dry run."""
    try:
        pipeline = make_pipeline(job, settings)
        wire(pipeline)
        result = pipeline.run()
        if _given(settings).keys() & {"template_location", "dry_run"}:
            return False
        logger.info("Submitted to %s. Its own console shows the progress.", settings.runner.title())
        try:
            result.wait_until_finish()
        except KeyboardInterrupt:
            result.cancel()
            raise
    except ImportError as error:
        extra = "gcp" if settings.runner == "dataflow" else settings.runner
        raise KgError(f"--runner {settings.runner} needs the package's [{extra}] extra: {error}.") from error
    except KgError:
        raise
    except Exception as error:
        logger.debug("The runner's error:", exc_info=True)
        raise KgError(
            f"The {settings.runner.title()} job failed: {_cause(error)} See --verbose for more."
        ) from error
    return True


def _cause(error: Exception) -> str:
    """Runners wrap a worker's error in pages of their own stack."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    ours = [line.partition("KgError: ")[2] for line in lines if "KgError: " in line]
    return (ours or lines)[-1][:400].rstrip(".") + "."


def _given(settings: Settings) -> dict[str, str]:
    """The user's Beam options by name, read without importing Beam."""
    given: dict[str, str] = {}
    name = None
    for word in settings.beam_options:
        if word.startswith("--"):
            name, _, value = word[2:].partition("=")
            given[name] = value
        elif name and not given[name]:
            given[name] = word
        else:
            raise KgError(
                f'"{word}" follows --, but is no Beam option. Put inputs and kg\'s options before the --.'
            )
    return given
