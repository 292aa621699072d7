"""The widgets that both reports share, on a small page of their own."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from q2_explana.report.page import rounded, write_page

NAMES = ["</script><b>x</b>", '=SUM(1,"2")', "tab\there", "-3", "@é\\", "b10", "b9"]
SCRIPT = """
Report.page(async () => {
  const {rows} = await Report.load("main");
  const columns = [{key: "name", label: "Name"}, {key: "x", label: "X", numeric: true}];
  const spec = () => ({
    data: {values: rows},
    height: 200,
    mark: {type: "text", cursor: "pointer"},
    encoding: {
      text: {field: "name"},
      y: {field: "name", axis: {title: rows[4].name}},
    },
  });
  const onPick = (row) => Report.openPanel(row.name, () => "details");
  return {title: rows[0].name, tabs: [
    {id: "table", label: "Table", draw: () =>
      Report.table({title: "Rows", name: "rows", columns, rows, pageSize: 5})},
    {id: "figure", label: "Figure", draw: () =>
      Report.figure({title: "Plot", name: "plot", spec, onPick})},
  ]};
});
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    script = tmp_path_factory.mktemp("source") / "main.js"
    script.write_text(SCRIPT)
    rows = pd.DataFrame({"name": NAMES, "x": [3, np.nan, -1, 10, 2, 0, 1e-30]})
    folder = tmp_path_factory.mktemp("page")
    write_page(folder, "Title", [script], {"main": {"rows": rows}})
    return folder


def column(card, position):
    return card.locator(f"td:nth-child({position})").all_text_contents()


def test_table_pages_sorts_and_searches(open_report, folder):
    card = open_report(folder).card("Rows")
    assert column(card, 1) == NAMES[:5]
    card.get_by_role("button", name="Next page").click()
    assert column(card, 1) == NAMES[5:]
    card.get_by_role("button", name="X", exact=True).click()
    assert column(card, 2) == ["-1", "0", "1e-30", "2", "3"]
    card.locator("th[aria-sort=ascending] button").click()
    assert column(card, 2) == ["10", "3", "2", "1e-30", "0"]
    card.get_by_role("searchbox").fill("sum")
    assert column(card, 1) == [NAMES[1]]


def test_downloaded_table_holds_every_row_and_no_formula(open_report, folder):
    report = open_report(folder, served=True)
    rows = report.downloaded_rows(report.card("Rows"))
    expected = [f"'{name}" if name[0] in "=@" else name for name in NAMES]
    assert [row["name"] for row in rows] == expected
    assert [row["x"] for row in rows][:3] == ["3", "", "-1"]


def test_figure_works_by_keyboard_and_downloads(open_report, folder):
    report = open_report(folder)
    report.page.focus("#tab-table")
    report.page.keyboard.press("ArrowRight")
    report.settle()
    card = report.card("Plot")
    svg = ElementTree.fromstring(report.download(card, "SVG"))
    assert NAMES[0] in list(svg.itertext())
    assert report.download(card, "PNG").startswith(b"\x89PNG")
    report.page.keyboard.press("Tab")
    report.page.keyboard.press("Enter")
    assert report.page.inner_text("dialog h1") == NAMES[0]
    report.page.keyboard.press("Escape")
    assert not report.page.is_visible("dialog")


def test_rounding_keeps_significant_digits_and_whole_numbers():
    values = np.array([0.123456, -1234567.8, 0, np.nan, np.inf, 1.23456e-12])
    assert list(rounded(values, 3)) == [0.123, -1234568, 0, None, None, 1.23e-12]
