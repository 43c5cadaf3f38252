import os
import subprocess
import sys

import pytest

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms.read import Document, Fields, check, documents, expand, read


@pytest.fixture(autouse=True)
def _work_in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def names(*inputs, output=None):
    return [os.path.relpath(file.path) for file in expand(inputs, output=output)]


def preflight(*inputs, **fields):
    check(inputs, expand(inputs), Fields(**fields))


def test_files_are_absolute_distinct_and_sized(save):
    paths = [save("docs/a.txt", "It rained."), save("docs/more/b.txt", "")]
    assert expand(["docs/more", "./docs/a.txt", "docs/**/*.txt"]) == list(zip(paths, [10, 0], strict=True))


def test_existing_name_wins_over_a_glob(save):
    for name in ("x[1].txt", "x1.txt", "d[1]/a.txt"):
        save(name, "It rained.")
    assert names("x[1].txt") == ["x[1].txt"]
    assert names("x[0-9].txt") == ["x1.txt"]
    assert names("d[1]/*.txt") == ["d[1]/a.txt"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("*.jsonl", "No file matches"),
        ("gone.txt", "does not exist"),
        ("", "does not exist"),
        ("bare", "holds no files"),
    ],
)
def test_input_that_gives_nothing_is_an_error(save, given, cause):
    save("bare/.DS_Store", "")
    with pytest.raises(KgError, match=cause):
        expand([save("a.txt", "It rained."), given])


@pytest.mark.parametrize("inputs", [["."], ["*"], ["**/*"], ["a.txt", "old", "out", "site"]])
def test_graphs_and_hidden_files_are_never_input(save, inputs):
    graphs = ("out/documents/part-0.parquet", "old/manifest.json", "old/triples/part-0.parquet")
    for name in ("a.txt", "site/manifest.json", ".git/HEAD", "site/~$lock.docx", *graphs):
        save(name, "x")
    assert names(*inputs, output="out") == ["a.txt", "site/manifest.json"]


def test_folder_that_is_also_the_output_loses_only_the_graph(save):
    for name in ("a.txt", "manifest.json", "report.html", "triples/part-0.parquet"):
        save(name, "x")
    assert names(".", output=".") == names(*os.listdir(), output=".") == ["a.txt"]


def test_links_and_pipes_neither_loop_nor_hang(save):
    save("docs/a.txt", "It rained.")
    os.symlink(".", "docs/loop")
    os.symlink("gone", "docs/b.txt")
    os.mkfifo("docs/c.txt")
    found = [item.text if isinstance(item, Document) else item.reason for item in documents(["docs"])]
    assert found == ["It rained.", "unreadable", "unsupported"]


def test_file_name_that_is_not_utf8_gives_a_storable_source(save):
    [record] = read(save(os.fsdecode(b"caf\xe9.txt"), "It rained."), Fields())
    assert record.source.endswith(r"caf\xe9.txt")


def test_source_can_be_renamed(save):
    assert [item.source for item in read(save("spool", "It rained."), Fields(), source="<stdin>")] == [
        "<stdin>"
    ]


@pytest.mark.parametrize("role", ["text", "id", "title"])
@pytest.mark.parametrize("given", ["docs/news.csv", "docs"])
def test_unknown_field_is_an_error_that_lists_the_columns(save, given, role):
    save("docs/news.csv", "id,text\n1,It rained.\n")
    save("docs/a.txt", "It snowed.")
    message = f'news.csv: It has no column "story". Its columns are id, text. Choose one with --{role}-field.'
    with pytest.raises(KgError, match=message):
        preflight(given, **{role: "story"})


@pytest.mark.parametrize(("name", "reason"), [("a.png", "unsupported"), ("a.csv", "unknown_field")])
def test_unusable_file_is_an_error_when_named_and_a_reject_in_a_folder(save, name, reason):
    save(f"docs/{name}", "x,y\n1,2\n")
    save("docs/b.txt", "It rained.")
    with pytest.raises(KgError, match=name):
        preflight(f"docs/{name}", "docs/b.txt")
    reject, document = documents(["docs"])
    assert (reject.reason, document.text) == (reason, "It rained.")


def test_field_need_not_fit_every_table_in_a_folder(save):
    save("docs/a.csv", "x,y\n1,2\n")
    save("docs/b.csv", "x,words\n1,It rained.\n")
    reject, document = documents(["docs"], Fields(text="words"))
    assert (reject.reason, document.text) == ("unknown_field", "It rained.")


def test_url_of_an_unknown_scheme_is_refused():
    with pytest.raises(KgError, match="cannot be opened"):
        expand(["unknown://bucket/a.txt"])


def test_reading_text_loads_no_heavy_library(save):
    script = (
        "import sys; from kg_pipeline.transforms.read import documents; list(documents(sys.argv[1:]));"
        "print({'apache_beam', 'torch', 'pyarrow', 'openpyxl', 'pypdfium2'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", script, save("a.md", "It rained.")], text=True)
        == "set()\n"
    )
