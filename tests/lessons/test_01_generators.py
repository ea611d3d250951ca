"""What lesson 01's chart shows, which no comparison of outputs sees."""

import json

import pytest

from dlt_course.notebooks import find_lessons
from helpers.cells import read_cells
from support import error_of, kernel, output_text


def test_a_lists_peak_doubles_with_the_rows_and_a_generators_stays_flat(tmp_path):
    cells = read_cells(find_lessons(["01"])[0])
    (measuring,) = [number for number, cell in enumerate(cells) if "list_peaks" in cell.binds]
    with kernel(tmp_path) as run:
        for cell in cells[: measuring + 1]:
            assert not error_of(run(cell.source))
        shown = output_text(run("print([sizes, list_peaks, generator_peaks])"))
    sizes, list_peaks, generator_peaks = json.loads(shown)

    assert list_peaks[1:] == pytest.approx([2 * peak for peak in list_peaks[:-1]], rel=0.1)
    assert list_peaks[-1] / sizes[-1] * 100_000_000 > 20_000  # "over 20 GB"
    assert max(generator_peaks) < 0.5
