import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kg_pipeline.models.errors import KgError
from kg_pipeline.transforms.read import Fields, limits, read, read_table

HEADER = ["id", "title", "text"]
ROWS = [[1, "Zoë", 'Zoë, a chemist, founded "Norvik"; it grew.'], [2, "Ben", "Ben left.\nHe’s in Oslo."]]
EXPECTED = [(str(number), title, text) for number, title, text in ROWS]
OBJECTS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
LAYOUTS = {
    "clean": [HEADER, *ROWS],
    "header case and spaces": [["ID", " Title", "Text "], *ROWS],
    "title rows": [["Text", "", ""], ["Exported", "2024-01-02"], [], HEADER, *ROWS],
    "empty rows": [[], HEADER, ["", "", ""], ROWS[0], [], ROWS[1], ["", "", ""]],
    "empty columns": [["", *row, ""] for row in [HEADER, *ROWS]],
    "repeated header": [HEADER, ROWS[0], HEADER, ROWS[1]],
}


def as_csv(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


def as_xlsx(**sheets):
    workbook = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(stream := io.BytesIO())
    return stream.getvalue()


def as_parquet(objects):
    pq.write_table(pa.Table.from_pylist(objects), stream := io.BytesIO())
    return stream.getvalue()


def as_jsonl(objects):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in objects)


def found(result):
    assert not result.rejects
    return [document[1:] for document in result.documents]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("delimiter", ",;\t|")
def test_csv_layout_and_separator_change_nothing(load, layout, delimiter):
    assert found(load("a.csv", as_csv(LAYOUTS[layout], delimiter=delimiter))) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", as_csv(LAYOUTS["clean"], lineterminator="\n")),
        ("a.jsonl", as_jsonl(OBJECTS)),
        ("a.json", json.dumps(OBJECTS, indent=2, ensure_ascii=False)),
    ],
    ids=["csv", "jsonl", "json"],
)
def test_encoding_and_line_ends_change_nothing(load, name, content, encoding, line_end):
    assert found(load(name, content.replace("\n", line_end).encode(encoding))) == EXPECTED


@pytest.mark.parametrize("layout", LAYOUTS)
def test_workbook_layout_changes_nothing(load, layout):
    assert found(load("a.xlsx", as_xlsx(News=LAYOUTS[layout]))) == EXPECTED


def test_every_sheet_is_read_or_named(load):
    result = load("a.xlsx", as_xlsx(Notes=[["who", "when"]], A=[HEADER, ROWS[0]], B=[HEADER, ROWS[1]]))
    assert [document[1:] for document in result.documents] == EXPECTED
    assert [(reject.position, reject.reason) for reject in result.rejects] == [("Notes", "unknown_field")]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(OBJECTS),
        json.dumps({"description": "An export", "response": {"docs": OBJECTS}}),
        json.dumps({"count": 2, "articles": OBJECTS}, indent=1),
        json.dumps({key: {str(n): row[key] for n, row in enumerate(OBJECTS)} for key in OBJECTS[0]}),
        json.dumps({key: [row[key] for row in OBJECTS] for key in OBJECTS[0]}),
        json.dumps(dict(enumerate(OBJECTS)), indent=1),
        "// An export\n" + json.dumps(OBJECTS, indent=1),
        "\n".join(json.dumps(value, indent=1) for value in OBJECTS),
        as_jsonl([OBJECTS[0], {key.upper(): value for key, value in OBJECTS[1].items()}]),
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_shape_changes_nothing(load, name, content):
    assert found(load(name, content)) == EXPECTED


def test_records_whose_lists_are_equally_long_are_not_tables(load):
    records = [{"heads": ["One", "Two"], "text": [f"Office {n} opened.", "It shut."]} for n in (1, 2)]
    assert load("a.jsonl", as_jsonl(records)).texts == [f"Office {n} opened.\n\nIt shut." for n in (1, 2)]


def test_annotations_are_not_taken_for_the_documents(load):
    record = {"report": "It rained in Oslo.", "entities": [{"text": "Oslo"}]}
    assert load("a.jsonl", as_jsonl([record])).reasons == ["unknown_field"]


def test_parquet_gives_the_same_documents(load):
    assert found(load("a.parquet", as_parquet(OBJECTS))) == EXPECTED


@pytest.mark.parametrize(("name", "write"), [("a.jsonl", as_jsonl), ("a.parquet", as_parquet)])
def test_nested_fields_are_named_with_dots(load, name, write):
    content = write([{"story": "It rained.", "meta": {"name": "Rain", "key": 7}}])
    assert found(load(name, content, text="Story", id="meta.key", title="meta.name")) == [
        ("7", "Rain", "It rained.")
    ]


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.text('a ,;"\n[]{}\\é😀'), st.integers(0, 3000)), min_size=1, max_size=6))
def test_text_survives_any_block_boundary(save, pieces):
    texts = [f"a{piece * n}z" for piece, n in pieces]
    objects = [{"id": n, "text": text} for n, text in enumerate(texts)]
    table = as_csv([["id", "text"], *enumerate(texts)], quoting=csv.QUOTE_ALL)
    for name, content in {
        "a.json": json.dumps(objects),
        "a.jsonl": as_jsonl(objects),
        "a.csv": table,
    }.items():
        assert [record.body for record in read(save(name, content), Fields())] == texts


def test_broken_line_costs_only_itself(load):
    lines = [json.dumps({"text": f"Office {n} opened."}) for n in range(1000)]
    lines[499] = '{"text": "Office'
    result = load("a.jsonl", "\n".join(lines))
    assert len(result.documents) == 999
    assert [(reject.position, reject.reason) for reject in result.rejects] == [("line 500", "broken")]
    assert result.is_whole


@pytest.mark.parametrize(("depth", "is_read"), [(1000, True), (1001, False), (45_000, False), (10**6, False)])
def test_json_has_a_limit_of_depth_whatever_the_stack(load, depth, is_read):
    deep = '{"text": "It rained.", "id":' + '{"a":' * (depth - 1) + "1" + "}" * depth
    lines = load("a.jsonl", f'{deep}\n{{"text": "It snowed."}}\n')
    assert (lines.reasons, lines.texts[-1]) == ([] if is_read else ["too_large"], "It snowed.")
    assert load("a.json", f"[{deep}]").reasons == ([] if is_read else ["over_limit"])


def test_every_odd_json_record_has_a_reason(load):
    lines = [
        '{"text": null}',
        "7",
        '{"text": {"a": 1}}',
        '{"id": 1}',
        '{"a":' * 5000 + "1" + "}" * 5000,
        '{"text": ["A.", "B."]}',
    ]
    result = load("a.jsonl", "\n".join(lines))
    assert result.reasons == ["empty", "broken", "broken", "empty", "too_large"]
    assert result.texts == ["A.\n\nB."]


def test_line_past_the_limit_costs_only_itself(load, monkeypatch):
    monkeypatch.setattr(limits, "MAX_RECORD_SIZE", 1000)
    result = load("a.jsonl", as_jsonl([{"text": "a" * 300_000}, {"text": "It rained."}]))
    assert (result.reasons, result.texts) == (["too_large"], ["It rained."])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '{"text": "It rained."}\n{"text": "It sn'),
        ("a.json", '[{"text": "It rained."}, {"text": "It sn'),
        ("a.json", '[{"text": "It rained."},'),
        ("a.csv", 'id,text\n1,It rained.\n2,"It sn'),
    ],
)
def test_cut_off_table_gives_its_whole_records(load, name, content):
    result = load(name, content)
    assert (result.texts, result.reasons) == (["It rained."], ["cut_off"])


def test_repeated_and_missing_ids_lose_nothing(load):
    result = load("a.csv", "id,text\n1,One.\n1,Two.\n1#2,Three.\n,Four.\n")
    assert [document.record_id for document in result.documents] == ["1", "1#2", "1#2#2", "#line 5"]


def test_two_files_may_use_the_same_ids(load):
    documents = [
        document
        for name in "ab"
        for document in load(
            f"{name}.jsonl", as_jsonl({"id": n, "text": f"Office {name}{n}."} for n in range(1, 101))
        ).documents
    ]
    assert (
        len({document.id for document in documents}) == len({document[:2] for document in documents}) == 200
    )


def test_unquoted_tsv_keeps_its_quotation_marks(load):
    texts = ['"Go," said Ana.', '"Never closed', "It rained.", 'A 5" nail.']
    assert (
        load("a.tsv", "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))).texts == texts
    )


def test_row_with_too_many_cells_is_not_cut_short(load):
    result = load("a.csv", "id,text\n1,It rained.\n2,Ana, a chemist, left.\n3,It snowed.\n")
    assert result.texts == ["It rained.", "It snowed."]
    assert [(reject.position, reject.reason) for reject in result.rejects] == [("line 3", "broken")]


def test_single_column_with_semicolons_in_its_text(load):
    assert load("a.csv", "text\nIt rained; Ana left.\nIt snowed; Ben left.\n").texts == [
        "It rained; Ana left.",
        "It snowed; Ben left.",
    ]


def test_summary_is_the_text_only_if_no_column_is_longer(load):
    assert load("a.csv", "id,summary\n1,It rained.\n").texts == ["It rained."]
    assert load("a.csv", "summary,report\nRain.,It rained all day in Oslo.\n").reasons == ["unknown_field"]


@pytest.mark.parametrize("header", ["id,content,body", "id,text,Text", "id,kind,notes"])
def test_unclear_columns_are_listed(load, header):
    [reject] = load("a.csv", f"{header}\n1,text,It rained.\n").rejects
    assert f"Its columns are {header.replace(',', ', ')}." in reject.detail
    assert reject.blocks_pruning
    assert not reject.incomplete


def test_table_with_no_header_is_read_by_column_number(load):
    content = "3,Rain,It rained all day in Oslo.\n4,Snow,It snowed all night in Bergen.\n"
    assert "--text-field 3" in load("a.csv", content).rejects[0].detail
    assert [document.title for document in load("a.csv", content, text="3", title="2").documents] == [
        "Rain",
        "Snow",
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Our aliases\n\nAlias ;Name\nZoë;Zoë Lund\nNorvik\n".encode("cp1252")),
        ("a.csv.gz", gzip.compress("\n\nalias,name\nZoë,Zoë Lund\nNorvik,\n".encode())),
        (
            "a.xlsx",
            as_xlsx(
                Notes=[["x"]], A=[["Our aliases"], [], ["Alias", "Name"], ["Zoë", "Zoë Lund"], ["Norvik"]]
            ),
        ),
    ],
    ids=["csv", "gzip", "xlsx"],
)
def test_read_table_finds_the_header_and_pads_the_rows(save, name, content):
    table = read_table(save(name, content), expect=["alias", "name"])
    assert table == (["alias", "name"], [(4, ["Zoë", "Zoë Lund"]), (5, ["Norvik", ""])], 3)


@pytest.mark.parametrize(
    ("content", "cause"), [("", "is empty"), ("alias,name\nA,B\nC,D\nE,Roe, Ana\n", "line 4")]
)
def test_read_table_names_the_cause(save, content, cause):
    with pytest.raises(KgError, match=cause):
        read_table(save("a.csv", content), expect=["alias"])


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_table_that_excel_saved_as_text_is_a_table(load, encoding):
    table = "Id\tText\r\n1\tIt rained in Coyoacán.\r\n2\tIt snowed.\r\n"
    assert load("a.txt", table.encode(encoding)).texts == ["It rained in Coyoacán.", "It snowed."]
    prose = "Summary\tIt rained all day, and then it snowed.\n"
    assert load("b.txt", prose.encode(encoding)).texts == [prose]
