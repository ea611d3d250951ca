"""The reader of lessons 11 and 14 and the appendix, on files as people save them."""

import csv
import io
import json
import re
import time
import unicodedata
import zipfile
from datetime import date
from decimal import Decimal

import pytest
from openpyxl import Workbook

from file_reader import FileError, Settings, column_names, read_employees, read_text, table_name
from file_reader.csv_files import read_csv
from helpers.paths import NOTEBOOKS
from support import shared

SAMPLE = NOTEBOOKS / "lesson_files" / "hr" / "employees.csv"
TEXT = SAMPLE.read_text(encoding="utf-8")
HEADER = TEXT.splitlines()[0]
ORACLE_DATE = r"\d\d-[A-Z]{3}-\d\d"
MONTHS = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "export.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


def dates_as(text, template):
    def rewrite(found):
        day, month, year = found[0].split("-")
        century = 1900 if int(year) >= 50 else 2000
        return date(century + int(year), MONTHS.index(month) // 3 + 1, int(day)).strftime(template)

    return re.sub(ORACLE_DATE, rewrite, text)


def rewritten(text, change=lambda row: row, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(map(change, csv.reader(text.splitlines())))
    return out.getvalue()


def decimal_commas(text, delimiter, thousands=""):
    def change(row):
        if row[0].isdigit():
            row[7] = f"{float(row[7]):_.2f}".replace(".", ",").replace("_", thousands)
            row[8] = row[8].replace(".", ",")
        return row

    return rewritten(text, change, delimiter=delimiter)


def column(name, *values):
    """An export with a row for each value, otherwise like the sample's first."""
    names, first = (line.split(",") for line in TEXT.splitlines()[:2])
    row = dict(zip(names, first, strict=True))
    rows = [row | {"EMPLOYEE_ID": str(n), name: value} for n, value in enumerate(values)]
    return "\n".join(";".join(each) for each in [names, *(each.values() for each in rows)])


def grid(path, **settings):
    text = read_text(path, Settings(**settings))
    return [list(text.columns), *text.to_numpy().tolist()]


SAME_TABLE = {
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaced quotes": lambda text: rewritten(text, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "decimal commas": lambda text: decimal_commas(text, ";"),
    "quoted decimal commas": lambda text: decimal_commas(text, ","),
    "thousands points": lambda text: decimal_commas(text, ";", "."),
    "thousands spaces": lambda text: decimal_commas(text, ";", "\N{NO-BREAK SPACE}"),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "separate accents": lambda text: unicodedata.normalize("NFD", text),
    "header as words": lambda text: text.replace(HEADER, HEADER.title().replace("_", " ")),
    "ISO dates": lambda text: dates_as(text, "%Y-%m-%d"),
    "ISO times": lambda text: dates_as(text, "%Y-%m-%d %H:%M:%S"),
    "day first": lambda text: dates_as(text, "%d/%m/%Y"),
    "month first": lambda text: dates_as(text, "%m/%d/%Y"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\r\n \r\n") + ",,,\n",
    "old Mac lines": lambda text: text.replace("\n", "\r"),
    "title": lambda text: f'Staff; "March, 2024\n\n{text}',
    "padded title": lambda text: f"Staff{',' * 10}\n{text}",
    "details above": lambda text: f"Report,Staff\nExported,2024-03-01\n{text}",
    "spaces after commas": lambda text: text.replace(",", ", "),
    "whole numbers with a point": lambda text: re.sub(r",(\d+)$", r",\1.0", text, flags=re.M),
    "a longer header": lambda text: text.replace(HEADER, f"{HEADER},,"),
    "longer rows": lambda text: text.replace("\n", ",,\n").replace(f"{HEADER},,", HEADER),
    "months in full": lambda text: dates_as(text, "%B %d %Y"),
    "short years": lambda text: dates_as(text, "%m/%d/%y 0:00"),
    "dotted dates": lambda text: dates_as(text, "%d.%m.%Y"),
    "separator hint": lambda text: f"sep=,\n{text}",
    "more columns, reversed": lambda text: rewritten(text, lambda row: [*row[::-1], "x", ""]),
}


@pytest.mark.parametrize("form", SAME_TABLE)
@pytest.mark.parametrize("origin", ["own", "outside"])
def test_an_export_saved_another_way_gives_the_same_table(saved, origin, form):
    path = SAMPLE if origin == "own" else shared("csv/employees.csv")
    other = saved(SAME_TABLE[form](path.read_text(encoding="utf-8")))
    assert read_employees(other).equals(read_employees(path))


REFUSED = {
    "The file is empty": "",
    "header but no rows": HEADER,
    "no column called employee_id": TEXT.replace(HEADER, ""),
    "not utf-8-sig text. Set ENCODING": TEXT.encode().replace("ë".encode(), b"\xeb"),
    "NUL characters, unlike text. Set ENCODING": HEADER.encode("utf-16-le"),
    "one column salary, but has 0": TEXT.replace("SALARY", "PAY"),
    "one column salary, but has 2": TEXT.replace("COMMISSION_PCT", "Salary"),
    "Line 3 has 12 values": TEXT.replace("2650.50", "2650,50"),
    "Line 25 has 10 values": TEXT[:-5],
    "Line 26 has 1 value": TEXT + "24 rows selected.\n",
    "Line 26 looks like a row of totals": TEXT + "Total,,,,,,,189350,,,\n",
    "Line 26: employee_id is missing": TEXT + ",,,,,,,189350,,,\n",
    "Line 26: last_name is missing": TEXT + "24,Total,,,,,,189350,,,\n",
    "Line 26: an earlier row": TEXT + "0" + TEXT.splitlines()[1],
    "Line 3: a quote is left open": TEXT.replace("Tobias", '"Tobias'),
    "Line 3: a value holds whole rows": re.sub("Tobias|Mirela", '"', TEXT),
    "holds a line break": TEXT.replace("Tobias", '"Tob\nias"'),
    "Line 2: hire_date '01/02/2024' is ambiguous. Set DATE_FORMAT": column(
        "HIRE_DATE", "01/02/2024"
    ),
    "Line 2: hire_date '21-04-19' is ambiguous": column("HIRE_DATE", "21-04-19"),
    "Line 3: hire_date '02/25/2024' cannot": column("HIRE_DATE", "25/02/2024", "02/25/2024"),
    "Line 2: hire_date '20111' cannot": column("HIRE_DATE", "20111"),
    "Line 3: salary '1.234' is ambiguous. Set DECIMAL_MARK": column("SALARY", "900", "1.234"),
    "Line 9: salary '9.400' could be thousands": TEXT.replace(",9400,", ",9.400,"),
    "Line 3: salary '2,5' cannot": column("SALARY", "1.5", "2,5"),
    "Line 3: salary '€5' cannot": column("SALARY", "$5", "€5"),
    "Line 2: salary 'NaN' cannot": column("SALARY", "NaN"),
    "Line 2: salary '1e99' cannot": column("SALARY", "1e99"),
    "Line 2: manager_id '7.5' cannot": column("MANAGER_ID", "7.5"),
    "Line 2: manager_id '1.23457E+11' cannot": column("MANAGER_ID", "1.23457E+11"),
}


@pytest.mark.parametrize("message", REFUSED)
def test_a_bad_export_is_refused_with_its_cause(saved, message):
    with pytest.raises(FileError, match=re.escape(message)):
        read_employees(saved(REFUSED[message]))


@pytest.mark.parametrize(
    ("name", "text", "settings", "expected"),
    [
        ("hire_date", "01/02/2024", {"date_format": "%m/%d/%Y"}, date(2024, 1, 2)),
        ("hire_date", "01/02/65", {"date_format": "%d/%m/%y"}, date(1965, 2, 1)),
        ("hire_date", "05-JAN-65", {}, date(1965, 1, 5)),
        ("hire_date", "3rd Sept 2021", {}, date(2021, 9, 3)),
        ("hire_date", "May 3, 2021 9:30 PM", {}, date(2021, 5, 3)),
        ("hire_date", "20210903", {}, date(2021, 9, 3)),
        ("hire_date", " - ", {}, None),
        ("salary", "1.234", {"decimal_mark": ","}, 1234),
        ("salary", "1.234", {"decimal_mark": "."}, Decimal("1.234")),
        ("salary", "2.650,50 €", {}, Decimal("2650.5")),
        ("salary", "2650.500000", {}, Decimal("2650.5")),
        ("commission_pct", ".125", {}, Decimal("0.125")),
        ("commission_pct", "12,5%", {}, Decimal("0.125")),
        ("manager_id", "NULL", {}, None),
        ("email", "NA", {}, "NA"),
        ("phone_number", "00123", {}, "00123"),
    ],
)
def test_single_values(saved, name, text, settings, expected):
    table = read_employees(saved(column(name.upper(), text)), Settings(**settings))
    assert table[name].to_pylist() == [expected]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-16"])
def test_another_encoding_is_refused_until_it_is_declared(saved, encoding):
    path = saved("town\nŁódź\n".encode(encoding))
    with pytest.raises(FileError, match=f"Set ENCODING.*'{encoding}'"):
        read_text(path)
    assert grid(path, encoding=encoding) == [["town"], ["Łódź"]]


@pytest.mark.parametrize(
    "setting",
    [
        {"encoding": "ansi-ish"},
        {"separator": "tab"},
        {"header": "pay"},
        {"header": 9},
        {"date_format": "dd/mm/yyyy"},
        {"date_format": "%d/%M/%Y"},
        {"decimal_mark": "comma"},
    ],
    ids=str,
)
def test_a_wrong_setting_is_named(saved, setting):
    with pytest.raises(FileError, match=next(iter(setting)).upper()):
        grid(saved("a,b\n1,2\n"), **setting)


CLEAR = {
    'id,Comments; other\n1,"a, b"\n': [["id", "Comments; other"], ["1", "a, b"]],
    "id,tags\n1,x;y\n2,z;w\n": [["id", "tags"], ["1", "x;y"], ["2", "z;w"]],
    '"a;b;c",d\n1;2;3,4': [["a;b;c", "d"], ["1;2;3", "4"]],
    '"last, first"\n"Moss, Ada"': [["last, first"], ["Moss, Ada"]],
    "name\nAda\nMoss, Bo\nCy\n": [["name"], ["Ada"], ["Moss, Bo"], ["Cy"]],
    'code\n1\n\n3\n""\n\n': [["code"], ["1"], [""], ["3"], [""]],
    "Sales\nid,pay\n1,5\n": [["id", "pay"], ["1", "5"]],
    '"Q1" sales\n\nname;town\nAda;Leeds\n': [["name", "town"], ["Ada", "Leeds"]],
    "Sales, March\nid;pay\n1;1,50\n": [["id", "pay"], ["1", "1,50"]],
    "town,2023,2024\nLeeds,1,2\n": [["town", "2023", "2024"], ["Leeds", "1", "2"]],
    ",a,b\n0, x ,NA\n": [["", "a", "b"], ["0", " x ", "NA"]],
    "a,b,c\n1,2\n3,4,5\n": [["a", "b", "c"], ["1", "2", ""], ["3", "4", "5"]],
    "a,b\n1,2,,\n3,4\n": [["a", "b"], ["1", "2"], ["3", "4"]],
    "a,b,,\n1,2\n": [["a", "b"], ["1", "2"]],
}


@pytest.mark.parametrize("text", CLEAR)
def test_a_clear_layout_needs_no_setting(saved, text):
    assert grid(saved(text)) == CLEAR[text]


@pytest.mark.parametrize(
    ("text", "setting", "expected"),
    [
        (
            "Name, first;Price, EUR\nMoss, Ada;1,50\n",
            {"separator": ";"},
            [["Name, first", "Price, EUR"], ["Moss, Ada", "1,50"]],
        ),
        ("price\n1,50\n2,25\n", {"header": "Price"}, [["price"], ["1,50"], ["2,25"]]),
        ("Staff, March\nid,pay\n1,5\n", {"header": 2}, [["id", "pay"], ["1", "5"]]),
        ("Staff\nname,town\nAda,Ely\n", {"header": "2"}, [["name", "town"], ["Ada", "Ely"]]),
        ("Staff\n\nname\nAda\n", {"header": "name"}, [["name"], ["Ada"]]),
        ("Staff\ncode\n007\n", {"header": "code"}, [["code"], ["007"]]),
        ("By,HR,\nid,a,b\n1,2,3\n", {"header": "id"}, [["id", "a", "b"], ["1", "2", "3"]]),
    ],
)
def test_an_unclear_layout_names_the_setting_that_settles_it(saved, text, setting, expected):
    with pytest.raises(FileError, match=f"Set {next(iter(setting)).upper()}"):
        read_text(saved(text))
    assert grid(saved(text), **setting) == expected


def test_a_stray_separator_cannot_hide_in_an_empty_last_column(saved):
    with pytest.raises(FileError, match="Line 3 has 4 values"):
        read_text(saved("id,pay,note\n1,5,\n2,2650,50,\n3,7,\n"))


def test_csv_spectrum():
    paths = sorted(shared("csv/csv-spectrum/csvs").glob("*.csv"))
    assert len(paths) == 11
    for path in paths:
        expected = json.loads((path.parents[1] / "json" / f"{path.stem}.json").read_bytes())
        assert read_text(path).to_dict("records") == expected, path.name


@pytest.fixture
def workbook(tmp_path):
    def save(rows, change=lambda sheet: None):
        book = Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "export.XLSX")
        return tmp_path / "export.XLSX"

    return save


def test_a_workbook_gives_the_csv_files_employees_whatever_the_decimal_mark(workbook):
    clean = read_employees(SAMPLE)
    rows = [["Staff"], [], clean.column_names, *(list(row.values()) for row in clean.to_pylist())]
    path = workbook(rows, lambda sheet: sheet.parent.create_sheet("Notes", 0).append(["By HR"]))
    assert read_employees(path).equals(clean)
    assert read_employees(path, Settings(decimal_mark=",")).equals(clean)
    assert len(read_text(path)) == 24


def test_a_workbook_keeps_ids_and_leading_zeros(workbook):
    def format_as_codes(sheet):
        sheet["B2"].number_format, sheet["C2"].number_format = "00000", r"000\-0000"

    cells = ["00123", 123, 123456, 123456789012345, 0.1 + 0.2, date(2024, 2, 1), True, "NA"]
    texts = ["00123", "00123", "012-3456", "123456789012345", "0.3", "2024-02-01", "TRUE", "NA"]
    assert grid(workbook([list("abcdefgh"), cells], format_as_codes))[1] == texts


def second_table(sheet):
    other = sheet.parent.create_sheet("Other")
    other.append(["id", "town"])
    other.append([3, "Ely"])


WORKBOOKS_REFUSED = {
    "A2:A3 are merged across rows": lambda sheet: sheet.merge_cells("A2:A3"),
    "B3 holds a formula but not its result": lambda sheet: sheet.cell(3, 2, "=B2*2"),
    "'Sheet' and 'Other' could each be the table. Set HEADER": second_table,
    "limit of 2,000 columns": lambda sheet: sheet.cell(2, 16_384, "far"),
}


@pytest.mark.parametrize("message", WORKBOOKS_REFUSED)
def test_a_workbook_in_doubt_is_refused(workbook, message):
    with pytest.raises(FileError, match=message):
        read_text(workbook([["id", "pay"], [1, 5], [2, 6]], WORKBOOKS_REFUSED[message]))


def test_header_chooses_the_sheet(workbook):
    path = workbook([["id", "pay"], [1, 5]], second_table)
    assert grid(path, header="town") == [["id", "town"], ["3", "Ely"]]


def test_files_that_cannot_be_opened(tmp_path):
    with pytest.raises(FileError, match="There is no file"):
        read_text(tmp_path / "absent.csv")
    (tmp_path / "text.xlsx").write_bytes(b"a,b\n1,2\n")
    with pytest.raises(FileError, match="not an .xlsx workbook"):
        read_text(tmp_path / "text.xlsx")


def test_the_limits(saved, tmp_path):
    assert grid(saved("a,b\n1," + "x" * 200_000))[1] == ["1", "x" * 200_000]
    with pytest.raises(FileError, match="limit of 2,000 columns"):
        read_text(saved("a," * 2_001 + "\n1\n"))
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(50_000_001)
    with pytest.raises(FileError, match="limit of 50 MB"):
        read_text(tmp_path / "big.csv")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as archive:
        archive.writestr("sheet.xml", "")
        archive.infolist()[0].file_size = 250_000_001
    with pytest.raises(FileError, match="limit of 250 MB unpacked"):
        read_text(tmp_path / "big.xlsx")


def test_names():
    names = ["Note", "note", "", "_dlt_id", "unit price"]
    assert column_names(names) == ["Note__1", "note__2", "column", "dlt_id", "unit_price"]
    files = ["sales_2024.01.csv", "q'uote.csv", "own [1].xlsx", "___.csv"]
    assert list(map(table_name, files)) == ["sales_2024_01", "q_uote", "own_[1]", "table"]


def test_a_long_read_shows_a_sign_of_life_and_a_short_one_none(tmp_path, monkeypatch, capsys):
    (path := tmp_path / "staff.csv").write_text("name,town\nAda,Leeds\n", encoding="utf-8")
    read_text(path)
    assert capsys.readouterr().out == ""

    def slowly(path, settings):
        for _ in range(300):
            if "Working" in capsys.readouterr().out:
                return read_csv(path, settings)
            time.sleep(0.1)
        pytest.fail("Nothing was printed")

    monkeypatch.setattr("file_reader.tables.read_csv", slowly)
    assert len(read_text(path)) == 1
