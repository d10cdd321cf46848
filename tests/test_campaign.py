"""`linkmix ask`, `tell` and `show`, with files as spreadsheets return them."""

import csv
import json
import os
import random
import subprocess
import sys
from pathlib import Path
from statistics import mean
from unicodedata import normalize

import openpyxl
import pytest
from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from openpyxl.worksheet.formula import ArrayFormula

import linkmix

pytestmark = pytest.mark.filterwarnings("ignore:an evaluation failed")
SPACE = """
solvent = ["water", "=1+1", "Éther"]
heat = [32, 64, 128]
rate = {min = 0.001, max = 1.0, log = true, when = {solvent = ["water"]}}
stirred = [false, true]
"""


def measure(row):
    return int(row["heat"]) / 8 + 0.25 * (row["stirred"] == "True")


def rows_of(path):
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(rows, path="results.csv", delimiter=",", title="", encoding="utf-8"):
    with open(path, "w", encoding=encoding, newline="") as file:
        file.write(title)
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def plate(command):
    """The first plate of the campaign `c`, with its values filled in."""
    Path("space.toml").write_text(SPACE, encoding="utf-8")
    assert command("ask c -n 12 --out plate.csv --space space.toml --maximize --seed 1")[0] == 0
    rows = rows_of("plate.csv")
    assert [*rows[0]] == ["solvent", "heat", "rate", "stirred", "value"]
    return [row | {"value": measure(row) + i / 64} for i, row in enumerate(rows)]


@pytest.fixture
def state(command):
    return lambda: json.loads(command("show c --json")[1])


def reordered(rows):
    return save([dict(reversed(row.items())) | {"well": "A1"} for row in reversed(rows)])


def shouted(rows):
    rows = [
        {f" {name.upper()}": normalize("NFD", str(cell).upper()) for name, cell in row.items()}
        for row in rows
    ]
    return save(rows, title="Plate 1, week 3\n\n", encoding="utf-8-sig")


def continental(rows):
    rows = [{name: str(cell).replace(".", ",") for name, cell in row.items()} for row in rows]
    return save(rows, delimiter=";")


def recalculated(rows):
    return save([r | {"heat": float(r["heat"]), "solvent": r["solvent"].strip("'")} for r in rows])


@pytest.mark.parametrize("saved", [save, reordered, shouted, continental, recalculated])
def test_what_a_spreadsheet_returns_is_read_rightly(command, plate, state, saved):
    assert "12 trials answered" in command(f"tell c {saved(plate)}")[1]
    shown = state()
    assert (shown["nfev"], shown["outstanding"]) == (12, [])
    assert [each["fun"] for each in shown["top"]] == sorted(r["value"] for r in plate)[:1:-1]


def test_a_workbook_keeps_a_formula_as_text(command, plate, state):
    command("ask c --again --out plate.xlsx")
    book = openpyxl.load_workbook("plate.xlsx")
    for cells in list(book.active.rows)[1:]:
        assert cells[0].data_type == "s"
        cells[-1].value = int(cells[0].value == "=1+1")
    book.save("plate.xlsx")
    command("tell c plate.xlsx")
    assert (state()["x"]["solvent"], state()["nfev"]) == ("=1+1", 12)
    assert not any(row["solvent"].startswith("=") for row in plate)


def test_blanks_wait_and_failures_count(command, plate, state):
    for row, word in zip(plate, ["", " ", "NA", "failed"], strict=False):
        row["value"] = word
    command(f"tell c {save(plate)}")
    assert (state()["nfev"], state()["failures"], len(state()["outstanding"])) == (10, 2, 2)
    plate[0]["value"] = 99
    assert "1 trials answered, 10 rows were told before" in command(f"tell c {save(plate)}")[1]
    assert (state()["nfev"], state()["fun"]) == (11, 99)


def test_a_file_counts_once_and_can_be_corrected(command, plate, state):
    right = max(row["value"] for row in plate)
    command(f"tell c {save([plate[0] | {'value': 1000}, *plate[1:]])}")
    before = Path("c").read_bytes()
    command("tell c results.csv")
    assert (state()["fun"], Path("c").read_bytes()) == (1000, before)
    assert "1 values corrected" in command(f"tell c {save(plate, 'fixed.csv')}")[1]
    assert (state()["fun"], state()["nfev"]) == (right, 12)
    command(f"tell c {save([plate[3] | {'value': 50}], 'one.csv')} --replace")
    assert (state()["fun"], state()["nfev"]) == (50, 12)


def test_replicates_are_averaged(command, plate, state):
    command(f"tell c {save([*plate[2:], *(plate[0] | {'value': v} for v in (90, -30))])}")
    assert state()["fun"] == 30
    later = [plate[0] | {"value": 60}, plate[1]]
    for _ in range(2):
        command(f"tell c {save(later, 'later.csv')}")
        assert (state()["fun"], state()["top"][0]["fun"]) == (40, 40)


def test_rows_that_were_never_asked_for_are_data(command, plate, state):
    own = {"solvent": "water", "heat": 64, "rate": 0.123456789, "stirred": True, "value": 70}
    command(f"tell d {save([own])} --space space.toml --maximize")
    shown = json.loads(command("show d --json")[1])
    assert (shown["x"] | {"value": shown["fun"]}, shown["nfev"]) == (own, 0)


@pytest.mark.parametrize(
    ("column", "cell"), [("heat", 33), ("solvent", "wine"), ("value", "high"), ("heat", "")]
)
def test_a_bad_row_is_named_and_nothing_is_stored(command, plate, state, column, cell):
    plate[7][column] = cell
    status, _, errors = command(f"tell c {save(plate)}")
    assert (status, f"results.csv, line 9, column '{column}'" in errors) == (2, True)
    assert state()["nfev"] == 0


def test_no_file_is_lost_and_no_trial(command, plate, state):
    save(plate, "plate.csv")
    for out, cause in [("plate.csv", "not told yet"), ("space.toml", "no plate"), ("no/p.csv", "")]:
        status, _, errors = command(f"ask c -n 3 --out {out}")
        assert (status, cause in errors, len(state()["outstanding"])) == (2, True, 12)
    command("tell c plate.csv")
    command("ask c -n 30 --out plate.csv")
    trials = [tuple(row.values())[:-1] for row in plate + rows_of("plate.csv")]
    assert len(set(trials)) == 42


def test_show_and_its_report(command, plate):
    assert "outstanding  12" in command("show c --plot empty.html")[1]
    command(f"tell c {save(plate)}")
    assert "what matters heat" in command("show c --plot report.html")[1]
    page = Path("report.html").read_text(encoding="utf-8")
    assert (page.count("<img"), page.count('src="data:'), "http" in page) == (3, 3, False)


def test_several_objectives(command, plate):
    command("ask m -n 4 --out two.csv --space space.toml --directions max,min")
    values = [(1, 1), (2, 2), (0, 3), ("NA", "")]
    rows = zip(rows_of("two.csv"), values, strict=True)
    command(f"tell m {save([row | {'value_0': a, 'value_1': b} for row, (a, b) in rows])}")
    assert json.loads(command("show m --json --plot m.html")[1])["fun"] == [[2, 2], [1, 1]]


def test_a_campaign_needs_a_space_and_keeps_its_direction(command, plate):
    assert "give --space" in command("ask other --out p.csv")[2]
    assert "another direction" in command("ask c --out p.csv --minimize")[2]
    assert not Path("other").exists()


def test_a_result_is_shown_on_an_output_that_lacks_its_characters(tmp_path):
    linkmix.Optimizer({"base": ["銅", "b"]}, checkpoint=tmp_path / "c").tell({"base": "銅"}, 1)
    show = [sys.executable, "-m", "linkmix", "show", tmp_path / "c"]
    shown = subprocess.check_output(show, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u9285" in shown


def test_a_file_that_is_corrected_and_filled_in_at_once(command, plate, state):
    command(f"tell c {save([plate[0] | {'value': 850}])}")
    command(f"tell c {save([plate[0] | {'value': 85}, *plate[1:]])}")
    assert (state()["fun"], state()["nfev"]) == (85, 12)


def test_a_correction_that_was_taken_for_a_replicate_can_be_made_good(command, plate, state):
    command(f"tell c {save([plate[0] | {'value': 850}, *plate[1:]])}")
    assert "--replace" in command(f"tell c {save([plate[0] | {'value': 85}], 'fix.csv')}")[1]
    assert state()["fun"] == (850 + 85) / 2
    for _ in range(2):
        command("tell c fix.csv --replace")
        assert (state()["fun"], state()["nfev"], state()["outstanding"]) == (85, 12, [])


def test_a_value_can_be_withdrawn_and_told_again(command, plate, state):
    command(f"tell c {save([*plate[:-1], plate[-1] | {'value': 850}])}")
    command("ask c -n 2 --out next.csv")
    gone = save([plate[-1] | {"value": "Withdrawn"}], "gone.csv")
    assert "1 earlier values withdrawn; 3 trials" in command(f"tell c {gone}")[1]
    assert state()["fun"] == max(row["value"] for row in plate[:-1])
    later = [row | {"value": 70} for row in rows_of("next.csv")] + [plate[-1] | {"value": 85}]
    assert "3 trials answered; 0 trials" in command(f"tell c {save(later, 'later.csv')}")[1]
    assert (state()["fun"], state()["nfev"]) == (85, 14)


def edited_workbook(command, edit):
    command("ask c --again --out plate.xlsx")
    book = openpyxl.load_workbook("plate.xlsx")
    edit(book)
    book.save("plate.xlsx")


def test_a_percentage_is_not_taken_for_a_fraction(command, plate):
    def edit(book):
        book.active["E2"], book.active["E2"].number_format = 0.85, "0%"

    edited_workbook(command, edit)
    assert "'85%' can mean 85 or a hundredth" in command("tell c plate.xlsx")[2]


@pytest.mark.parametrize("call", ["ask", "export"])
@pytest.mark.parametrize(
    "edit",
    [
        lambda book: book.create_sheet("raw").append([1]),
        lambda book: book.active.cell(2, 7, "a note"),
        lambda book: book.active.cell(2, 5, "=1+2"),
        lambda book: book.active.cell(2, 5, 3),
        lambda book: book.active.cell(2, 1, "=A3"),
        lambda book: book.active.cell(2, 5, ArrayFormula("E2", "=SUM(1,2)")),
        lambda book: setattr(book.active["A2"], "comment", Comment("cloudy", None)),
        lambda book: book.active.add_chart(BarChart()),
    ],
)
def test_nothing_that_was_added_to_a_plate_is_overwritten(command, plate, call, edit):
    edited_workbook(command, edit)
    before = Path("plate.xlsx").read_bytes()
    assert "would overwrite" in command(f"{call} c --out plate.xlsx")[2]
    assert Path("plate.xlsx").read_bytes() == before


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_an_export_replaces_an_earlier_one(command, plate, out):
    command(f"tell c {save(plate)}")
    for _ in range(2):
        assert "wrote 12" in command(f"export c --out {out}")[1]


def test_no_plate_is_written_that_cannot_be_told(command, plate, state):
    assert ".xlsx or CSV" in command("ask c --out plate.xls")[2]
    assert len(state()["outstanding"]) == 12


@pytest.mark.parametrize("algorithm", ["auto", "p3"])
def test_any_series_of_files_leaves_the_means_that_it_should(tmp_path, algorithm):
    rng, measured, asked = random.Random(0), {}, []
    keywords = {"algorithm": algorithm, "seed": 1, "checkpoint": tmp_path / "c"}
    optimizer = linkmix.Optimizer({"a": range(40)}, **keywords)
    for _ in range(15):
        asked += [trial.x["a"] for trial in optimizer.ask(2)]
        replace = rng.random() < 0.5
        rows = {a: rng.choice([1, 2, 5, "withdrawn"]) for a in rng.sample(asked, 2)}
        path = save([{"a": a, "value": value} for a, value in rows.items()], tmp_path / "r.csv")
        optimizer.tell_file(path, replace)
        for a, value in rows.items():
            before = [] if replace else measured.get(a, [])
            measured[a] = [] if value == "withdrawn" else [*before, value]
        means = {a: mean(values) for a, values in measured.items() if values}
        result = linkmix.read_journal(tmp_path / "c")
        assert {x["a"]: value for x, value in result.top(40)} == pytest.approx(means)
        assert {trial.x["a"] for trial in optimizer.outstanding} == set(asked) - set(means)


def test_a_formula_typed_into_a_csv_plate_is_not_overwritten(command, plate):
    save([plate[0] | {"heat": "=B3", "value": ""}], "typed.csv")
    assert "your own columns" in command("ask c --out typed.csv")[2]


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx"])
def test_an_export_with_notes_is_not_overwritten(command, plate, out):
    command(f"tell c {save(plate)}")
    command(f"export c --out {out}")
    if out == "out.csv":
        save([row | {"note": "cloudy"} for row in rows_of(out)], out, delimiter=";")
    else:
        (book := openpyxl.load_workbook(out)).create_sheet().append([1])
        book.save(out)
    assert "would overwrite" in command(f"export c --out {out}")[2]


def test_thousands_are_not_taken_for_units_beside_semicolons(command, plate):
    rows = [row | {"value": value} for row, value in zip(plate, ["980", "1.234"], strict=False)]
    assert "can mean 1234 or 1.234" in command(f"tell c {save(rows, delimiter=';')}")[2]


def test_a_setting_between_steps_is_data(command, state):
    Path("space.toml").write_text("heat = {min = 20, max = 120, step = 5}")
    command(f"tell c {save([{'heat': 62, 'value': 1}])} --space space.toml")
    assert state()["top"] == [{"x": {"heat": 62}, "fun": 1}]


def test_a_rule_goes_when_it_is_taken_out_of_the_space_file(command):
    Path("space.toml").write_text("variables = 3\n[[require]]\ncount = 1\nequals = 1")
    assert "wrote 3 " in command("ask c -n 8 --out a.csv --space space.toml")[1]
    Path("space.toml").write_text("variables = 3")
    assert "wrote 0 " in command("ask c -n 8 --out a.csv")[1]
    assert "wrote 5 " in command("ask c -n 8 --out a.csv --space space.toml")[1]
