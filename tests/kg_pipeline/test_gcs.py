"""gs:// URLs, through Google's own client and a stand-in for its server on loopback."""

import re
import threading

import pyarrow as pa
import pytest
from werkzeug.serving import make_server

from kg_pipeline.models.config import BUNDLED
from kg_pipeline.transforms import storage
from kg_pipeline.transforms.exchange import Bucket, Part, load
from tests.building import CURIE, DICKENS, EINSTEIN, build_here, content, write
from tests.gcs_server import make_app


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    objects = {}
    server = make_server("127.0.0.1", 0, make_app(objects), threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch:
        # Looking for credentials would call Google's metadata server.
        patch.setattr("apache_beam.internal.gcp.auth.get_service_credentials", lambda options: None)
        patch.setenv("STORAGE_EMULATOR_HOST", f"http://127.0.0.1:{server.port}")
        patch.setenv("no_proxy", "127.0.0.1")
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield objects
    server.shutdown()


def test_each_bucket_reads_its_own_range_of_a_shared_object(objects):
    bucket = Bucket("gs://corpus/work", "step", [Part(0, 3)])
    bucket.send("rows", pa.table({"to": [2, 0, 1]}), by="to")
    assert [load(part)["to"].to_pylist() for part in bucket.outgoing()[1:]] == [[0], [1], [2]]


def test_deleting_a_folder_leaves_the_names_that_only_look_like_it(objects):
    objects.update({"g[1]/a": b"", "g[1]/b/c": b"", "g1/a": b"", "g[1].txt": b""})
    storage.delete("gs://corpus/g[1]")
    assert {name for name in objects if re.match(r"g\[?1", name)} == {"g1/a", "g[1].txt"}


def test_a_build_and_an_update_in_a_bucket_equal_a_local_build(objects, tmp_path):
    objects.update({f"model/{file.name}": file.read_bytes() for file in BUNDLED.iterdir()})
    objects.update({"in/a.txt": CURIE.encode(), "in/b.txt": EINSTEIN.encode()})
    build_here("gs://corpus/in", "gs://corpus/graph", model="gs://corpus/model")
    objects["in/b.txt"] = DICKENS.encode()
    manifest = build_here("gs://corpus/in/*.txt", "gs://corpus/graph")
    assert manifest["changes"] == {"added": 1, "removed": 1, "extracted": 1}

    build_here([write(tmp_path / "a.txt", CURIE), write(tmp_path / "b.txt", DICKENS)], tmp_path / "graph")
    assert content("gs://corpus/graph", with_sources=False) == content(tmp_path / "graph", with_sources=False)
    assert {name for name in objects if name.startswith("graph/")} == {
        f"graph/{name}" for name in (*manifest["files"], "manifest.json", ".kg/owner.json")
    }
