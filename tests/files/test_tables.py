import pytest

from clsim.errors import InputError
from clsim.files.columns import read_column
from clsim.files.output import write_csv


@pytest.fixture
def column(tmp_path):
    def read(text, name="time", encoding="utf-8"):
        path = tmp_path / "table.csv"
        path.write_bytes(text.encode(encoding))
        return read_column(path, name).cells

    return read


@pytest.mark.parametrize(
    "text",
    [
        "kernel,time\na,1.5\nb,2000\n",
        "kernel;time\na;1,5\nb;2000\n",
        "kernel;time\na;1,5\nb;2.000\n",
        "kernel;time\na;1.5\nb;2000\n",
        "kernel;time\na;1,5\nb;2\u00a0000\n",
        'kernel,time\na,1.5\nb,"2,000"\n',
        "kernel\ttime\r\na\t1.5\r\nb\t2e3",
        "sep=;\nkernel;time\na,x;1,5\nb;2000\n",
        "Time\n\nMeasured today,\nkernel,time\n\na,1.5\n,\n  \nb,2000\n\n",
        " Kernel , TIME \n a , 1.5 \n b , 2000 \n",
        '"kernel", "time",\n"a", "1.5",\n"b", "2000",\n',
        "# by hand\nkernel,time\n---,---\na,1.5\n# again, later\nkernel,time\nb,2000\n",
        "kernel,time\na,1.5\nb,2000\nTotal,2001.5\n",
        "kernel,time\n-,[us]\na,1.5\nb,2000\n",
        "time\n1,5\n2000\n",
        "time,other\n1.5,1\n2000,2\n,3\n",
    ],
)
def test_every_way_of_saving_gives_the_same_column(column, text):
    assert column(text) == [1.5, 2000]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("name", ["größe", '{"µs"}', "año € 5"])
def test_every_encoding_gives_the_same_names(column, encoding, name):
    assert column(f"time;n\r\n{name};1\r\nb;2\r\n", encoding=encoding) == [name, "b"]


def test_a_title_in_another_code_page_does_no_harm(column):
    assert column("Замеры ядер\nkernel,time\na,7\n", encoding="cp1251") == [7]


def test_a_bad_byte_in_utf_8_is_named(tmp_path):
    (tmp_path / "t.csv").write_bytes("name\ngröße\n".encode() + b"a\xff\n")
    with pytest.raises(InputError, match=r"t.csv:3: the byte 0xFF at offset 14 is not UTF-8"):
        read_column(tmp_path / "t.csv", "name")


def test_whole_numbers_stay_exact_beside_other_cells(column):
    cells = column("time\n9007199254740993\n0.5\nnan\n1_0\nno\n")
    assert cells == [2**53 + 1, 0.5, "nan", "1_0", "no"]


def test_a_row_named_total_is_data_unless_it_holds_the_sum(column):
    assert column("kernel,time\na,1\nb,2\ntotal,7\n") == [1, 2, 7]


@pytest.mark.parametrize(
    "rows",
    [
        "a,1\nb,2\nc,4\nTOTAL:,7",
        "Total,7\na,1\nb,2\nc,4",
        "a,1\nb,2\nSubtotal,3\nc,4\nSubtotal,4\nGrand total,7",
    ],
)
def test_totals_are_no_data(column, rows):
    assert column(f"kernel,time\n{rows}\n") == [1, 2, 4]


@pytest.mark.parametrize("row", ["max,30", "total,40", "Summe:,40", ",40", "Average,20", "Count,2", "Std dev,14.1"])
def test_a_row_that_could_be_a_summary_or_a_kernel_is_refused(column, row):
    with pytest.raises(InputError, match=r"table.csv:4: .* could be data or a summary"):
        column(f"kernel,time\nscan,10\nsort,30\n{row}\n")


def test_a_spreadsheets_error_is_no_comment(column):
    assert column("time\n1\n#N/A\n#DIV/0!\n# checked\n2\n") == [1, "#N/A", "#DIV/0!", 2]


@pytest.mark.parametrize(
    ("rows", "cells"),
    [
        ("a,1\nb,2\nc,3", [1, 2, 3]),
        ("a,1\nb,2\nmax,5", [1, 2, 5]),
        ("a,1\nsum,1", [1, 1]),
        ("sum,1\nb,2\nc,4\nsum,7", [1, 2, 4, 7]),
        ("a,1\nb,2\nsum_rows,3", [1, 2, 3]),
    ],
)
def test_a_kernel_may_be_named_like_a_statistic(column, rows, cells):
    assert column(f"kernel,time\n{rows}\n") == cells


def test_what_was_written_is_read_back(tmp_path):
    names = ["=sum", "-x", "a,b", 'say "so"', "two\nlines", "#1"]
    write_csv(tmp_path / "t.csv", ["name", "n"], [(name, 1) for name in names])
    assert read_column(tmp_path / "t.csv", "name").cells == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,time\n1,2\n3,\n5,6\n", r"table.csv:3: time: this cell is empty"),
        ('a,time\n"x\ny",2\n3,\n5,6\n', r"table.csv:4: time: this cell is empty"),
        ("a;time\nx;1.234\n", r"table.csv:2: time: '1.234' could mean 1.234 or 1234"),
        ('a,time\nx,"1,234"\n', r"table.csv:2: time: '1,234' could mean 1234 or 1.234"),
        ("a,time\nx,1,5\n", r"table.csv:2: this row has 3 cells, but the header has 2"),
        ("time,time\n1,2\n", r"2 columns are named 'time'"),
        ("a,tyme\n1,2\n", r"(?s)no column 'time'.*Did you mean 'tyme'"),
        ('a,time\n"x,1\ny,2\n', r"table.csv:2: this row cannot be read"),
        ("a,time\n", r"the column 'time' is empty"),
        ("\n", r"the file is empty"),
    ],
)
def test_refusals_name_the_line_and_the_cause(column, text, message):
    with pytest.raises(InputError, match=message):
        column(text)


def test_a_changed_file_is_read_again(column):
    assert column("time\n1\n") == [1]
    assert column("time\n22\n") == [22]
