"""Input, model and output on an S3-compatible server on loopback."""

import os
import time

import boto3
import pytest
from moto.server import ThreadedMotoServer

import kg_pipeline as kg
from kg_pipeline import lock
from kg_pipeline.models.config import BUNDLED
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.read import documents, expand
from tests.building import CURIE, DICKENS, EINSTEIN, build_here, content, run_kg, texts, write


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    environment = {
        "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
        "no_proxy": "127.0.0.1",
        "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache")),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        client = boto3.session.Session().client("s3")
        client.create_bucket(Bucket="corpus")
        yield client
    server.stop()


def test_a_url_names_an_object_a_folder_or_a_glob(s3):
    s3.create_bucket(Bucket="listed")
    for name in ("in/a.txt", "in/x[1].txt", "in/.hidden", "in/out/report.html", "input.txt"):
        s3.put_object(Bucket="listed", Key=name, Body="It rained.")
    root = "s3://listed/in"
    files = [(f"{root}/a.txt", 10), (f"{root}/x[1].txt", 10)]
    assert expand([root], output=f"{root}/out") == expand([f"{root}/*.txt"]) == files
    assert [document.text for document in documents([f"{root}/x[1].txt"])] == ["It rained."]
    with pytest.raises(kg.KgError, match="No file matches"):
        expand([f"{root}/*.csv"])


def test_a_build_and_an_update_in_a_bucket_equal_a_local_build(s3, tmp_path):
    for file in BUNDLED.iterdir():
        s3.upload_file(str(file), "corpus", f"model/{file.name}")
    for name, text in {"a.txt": CURIE, "b.txt": EINSTEIN}.items():
        s3.put_object(Bucket="corpus", Key=f"in/{name}", Body=text)
    s3.put_object(Bucket="corpus", Key="graph/notes.txt", Body="mine")
    result = run_kg("build", "s3://corpus/in", "-o", "s3://corpus/graph", "--model", "s3://corpus/model")
    assert result.returncode == 0, result.stderr
    assert texts("s3://corpus/graph") == {CURIE, EINSTEIN}

    s3.put_object(Bucket="corpus", Key="in/b.txt", Body=DICKENS)
    manifest = build_here("s3://corpus/in/*.txt", "s3://corpus/graph")
    assert manifest["changes"] == {"added": 1, "removed": 1, "extracted": 1}
    build_here([write(tmp_path / "a.txt", CURIE), write(tmp_path / "b.txt", DICKENS)], tmp_path / "graph")
    assert content("s3://corpus/graph", with_sources=False) == content(tmp_path / "graph", with_sources=False)
    keys = {item["Key"] for item in s3.list_objects_v2(Bucket="corpus", Prefix="graph/")["Contents"]}
    assert keys == {
        f"graph/{name}" for name in (*manifest["files"], "manifest.json", "notes.txt", ".kg/owner.json")
    }


def test_a_lease_keeps_a_second_build_out_until_it_lapses(s3):
    folder = "s3://corpus/leased"
    with lock.claim(folder, "first"), pytest.raises(lock.Busy), lock.claim(folder, "second"):
        pass
    storage.write_json(f"{folder}/.kg/owner.json", {"build_id": "killed", "expires": time.time() - 1})
    with lock.claim(folder, "third"):
        assert lock.owner(folder) == "third"


def test_a_job_can_take_up_its_lapsed_lease_unless_it_was_overtaken(s3):
    folder = "s3://corpus/renewed"
    with lock.claim(folder, "job"):
        pass
    with lock.renewing(folder, "job"), pytest.raises(lock.Busy), lock.claim(folder, "reader"):
        pass
    with lock.claim(folder, "later"), lock.renewing(folder, "job"):
        assert lock.owner(folder) == "later"


def test_a_failed_write_leaves_no_object(s3):
    def write_half():
        with storage.open_write("s3://corpus/half") as stream:
            stream.write(b"half")
            raise InterruptedError

    with pytest.raises(InterruptedError):
        write_half()
    assert not storage.exists("s3://corpus/half")


@pytest.mark.parametrize("options", [{"output": "s3://absent/graph"}, {"model": "s3://corpus/nothing"}])
def test_a_missing_place_in_a_store_is_one_line(s3, tmp_path, options):
    with pytest.raises(kg.KgError, match=next(iter(options.values()))) as error:
        kg.build(write(tmp_path / "a.txt", CURIE), **{"output": tmp_path / "graph"} | options)
    assert "\n" not in str(error.value)
