import json
import re
import runpy
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml

from kg_pipeline.cli.build import build
from kg_pipeline.runners import clusters
from kg_pipeline.settings import Settings

DEPLOY = Path(__file__).parents[2] / "deploy"
NEO4J_CALLS_OUT = (
    "client.allow_telemetry",
    "dbms.fleet_manager.enabled",
    "dbms.usage_report.enabled",
    "server.fleet_discovery.enabled",
)


def checked_settings(arguments):
    given = build.make_context("build", arguments).params
    settings = Settings.of(given.pop("inputs"), given.pop("output"), given)
    clusters.check(settings)
    return settings


def test_every_parameter_of_the_flex_template_reaches_the_build():
    values = {
        "input": "gs://b/in/*.jsonl",
        "output": "gs://b/graph",
        "sdk_container_image": "example.invalid/kg:1",
        "model": "gs://b/model",
        "threshold": "0.6",
        "aliases": "gs://b/aliases.csv",
        "text_field": "story",
        "title_field": "headline",
        "id_field": "key",
        "prune": "true",
        "device": "cuda",
        "accelerator": "type:nvidia-tesla-t4;count:1;install-nvidia-driver",
        "neo4j": "neo4j+s://db.invalid",
        "database": "news",
        "neo4j_secret": "type:GcpSecret;version_name:projects/p/secrets/s/versions/latest",
    }
    parameters = json.loads((DEPLOY / "dataflow/metadata.json").read_text())["parameters"]
    assert [parameter["name"] for parameter in parameters] == list(values)
    for parameter in parameters:
        assert all(re.fullmatch(regex, values[parameter["name"]]) for regex in parameter.get("regexes", []))

    launcher = ["--runner=DataflowRunner", "--project=p", "--region=r", "--temp_location=gs://b/tmp"]
    command = runpy.run_path(str(DEPLOY / "dataflow/launch.py"))["command"]
    settings = checked_settings(
        command([*launcher, *(f"--{name}={value}" for name, value in values.items())])[1:]
    )
    assert settings.inputs == (values.pop("input"),)
    assert settings.beam_options == [
        *launcher[1:],
        f"--sdk_container_image={values.pop('sdk_container_image')}",
    ]
    assert {name: str(getattr(settings, name)) for name in values} == values | {"prune": "True"}


def test_the_kubernetes_job_is_a_command_that_kg_accepts():
    [job] = [
        item
        for item in yaml.safe_load_all((DEPLOY / "flink/kubernetes.yaml").read_text())
        if item["kind"] == "Job"
    ]
    [container] = job["spec"]["template"]["spec"]["containers"]
    settings = checked_settings([*container["command"][2:], *container["args"]])
    assert (settings.runner, settings.device) == ("flink", "cuda")


@pytest.mark.parametrize("name", ["worker/Dockerfile", "flink/compose.yaml", "flink/kubernetes.yaml"])
def test_images_run_the_installed_release_of_beam(name):
    releases = re.findall(r"(?:BEAM_VERSION=|job_server:)(\d+\.\d+)", (DEPLOY / name).read_text())
    assert set(releases) == {version("apache-beam").rpartition(".")[0]}


def test_compose_publishes_ports_on_loopback_only():
    services = yaml.safe_load((DEPLOY / "flink/compose.yaml").read_text())["services"]
    assert {port.split(":")[0] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }


@pytest.mark.parametrize("name", ["worker/Dockerfile", "dataflow/Dockerfile"])
def test_images_run_the_release_of_python_that_launches_jobs(name):
    minors = re.findall(r"^FROM \S*python:?3\.?(\d+)", (DEPLOY / name).read_text(), re.MULTILINE)
    assert {f"3.{minor}" for minor in minors} == {(DEPLOY.parent / ".python-version").read_text().strip()}


def test_neo4j_from_the_script_calls_nobody(neo4j):
    rows = neo4j.rows("SHOW SETTINGS $names YIELD name, value", names=list(NEO4J_CALLS_OUT))
    assert {row["name"]: row["value"] for row in rows} == dict.fromkeys(NEO4J_CALLS_OUT, "false")


def test_neo4j_from_compose_is_the_same_release_and_calls_nobody():
    service = yaml.safe_load((DEPLOY / "neo4j/compose.yaml").read_text())["services"]["neo4j"]
    release = service["image"].removeprefix("neo4j:").removesuffix("-community")
    assert f"<version>{release}</version>" in (DEPLOY / "neo4j/pom.xml").read_text()
    for name in NEO4J_CALLS_OUT:
        assert service["environment"]["NEO4J_" + name.replace("_", "__").replace(".", "_")] == "false"
