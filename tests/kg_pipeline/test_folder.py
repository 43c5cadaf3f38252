import itertools
import json
import shutil

import pytest

import kg_pipeline as kg
from kg_pipeline import folder, lock
from kg_pipeline.transforms import plan, storage
from tests.building import CURIE, EINSTEIN, build_here, content, snapshot, texts, write


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    root = tmp_path_factory.mktemp("built")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plan, "bucket_count", lambda *_: 2)
        build_here(write(root / "a.txt", CURIE), root / "graph")
    return root / "graph"


@pytest.fixture
def graph(built, tmp_path):
    return shutil.copytree(built, tmp_path / "graph")


def test_a_commit_that_stops_anywhere_is_completed_by_the_next_reader(graph, tmp_path, monkeypatch):
    """Copies the folder before each move and deletion, which is what a kill at that moment would leave."""
    moments = itertools.count()

    def copying(action):
        def act(*paths):
            if (graph / ".kg/commit.json").exists():
                shutil.copytree(graph, tmp_path / "killed" / str(next(moments)))
            action(*paths)

        return act

    monkeypatch.setattr(storage, "move", copying(storage.move))
    monkeypatch.setattr(storage, "delete", copying(storage.delete))
    build_here(write(tmp_path / "b.txt", EINSTEIN), graph)
    monkeypatch.undo()

    assert next(moments) > 20
    for killed in (tmp_path / "killed").iterdir():
        if (killed / "manifest.json").exists():
            listed = set(json.loads((killed / "manifest.json").read_text())["files"])
            assert {str(path) for path in snapshot(killed)} - listed == {"manifest.json"}
        kg.open_graph(killed)
        assert snapshot(killed) == snapshot(graph)


def test_the_users_files_survive_even_inside_a_table(graph, tmp_path):
    mine = [write(graph / name, "mine") for name in ("notes.txt", "triples/mine.parquet", "rdf/mine.nt")]
    build_here(write(tmp_path / "b.txt", EINSTEIN), graph, prune=True)
    assert [path.read_text() for path in mine] == ["mine"] * 3
    assert content(graph)["triples"]


def test_a_pruned_document_leaves_the_query_cache(graph, tmp_path):
    kg.run_query(graph, "MATCH (n) RETURN count(n)")
    assert list(graph.glob(".kg/query/*"))
    build_here(write(tmp_path / "b.txt", EINSTEIN), graph, prune=True)
    assert not list(graph.glob(".kg/query/*"))


def test_a_build_into_an_emptied_folder_drops_what_the_hidden_folder_kept(graph, tmp_path):
    for path in graph.glob("[!.]*"):
        storage.delete(str(path))
    listed = build_here(write(tmp_path / "b.txt", EINSTEIN), graph)["files"]
    assert {str(path.relative_to(graph)) for path in graph.rglob("*.parquet")} <= set(listed)


@pytest.mark.parametrize("name", ["report.html", "manifest.json", "documents/letter.txt", "rdf"])
def test_a_first_build_refuses_to_take_the_name_of_a_users_file(tmp_path, name):
    write(tmp_path / "out" / name, "mine")
    before = sorted((tmp_path / "out").rglob("*"))
    with pytest.raises(kg.KgError, match="not part of a graph"):
        kg.build(write(tmp_path / "a.txt", CURIE), tmp_path / "out")
    assert sorted((tmp_path / "out").rglob("*")) == before


def test_an_update_refuses_to_overwrite_a_part_that_it_did_not_write(graph, tmp_path, monkeypatch):
    write(graph / "triples/part-00002.parquet", "mine")
    before = snapshot(graph)
    monkeypatch.setattr(plan, "bucket_count", lambda *_: 3)
    with pytest.raises((kg.KgError, RuntimeError), match="not part of a graph"):
        build_here(write(tmp_path / "b.txt", EINSTEIN), graph)
    assert snapshot(graph) == before


@pytest.mark.parametrize("output", ["in/graph", "in", "."])
def test_a_graph_is_never_read_as_input(tmp_path, output):
    write(tmp_path / "in/a.txt", CURIE)
    for _ in range(2):
        manifest = build_here(tmp_path / "in", tmp_path / output)
    assert (texts(tmp_path / output), manifest["rejected"]) == ({CURIE}, {})


def test_a_second_build_is_refused_while_the_first_runs(graph, tmp_path):
    with kg.prepare(graph) as first, pytest.raises(kg.KgError, match="another build"):
        kg.build(write(tmp_path / "b.txt", EINSTEIN), graph)
    assert lock.owner(str(graph)) == first.build_id


def test_a_build_that_loses_its_claim_as_it_starts_to_commit_takes_nothing_away(graph, monkeypatch):
    def overtaken(path):
        monkeypatch.undo()
        with kg.prepare(graph):
            return folder.find_manifest(path)

    with kg.prepare(graph) as orphan:
        monkeypatch.setattr(folder, "find_manifest", overtaken)
    with pytest.raises(kg.KgError, match="claimed by a later build"):
        folder.commit(str(graph), {"build_id": orphan.build_id, "files": []})
    assert texts(graph) == {CURIE}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"format_version": 99}, "format 99"), ({"files": ["../notes.txt"]}, "no file of a graph")],
)
def test_a_manifest_from_elsewhere_is_refused(graph, change, message):
    write(graph / "manifest.json", json.dumps(kg.read_manifest(graph) | change))
    for action in (kg.open_graph, lambda path: kg.build([], path)):
        with pytest.raises(kg.KgError, match=message):
            action(graph)


def test_a_graph_that_lost_a_part_does_not_pass_for_a_smaller_one(graph):
    (graph / "documents/part-00001.parquet").unlink()
    for action in (kg.open_graph, lambda path: kg.build([], path)):
        with pytest.raises(kg.KgError, match=r"has lost documents/part-00001\.parquet"):
            action(graph)
