"""The paper, the README and the manual against the committed result tables."""

import re
from dataclasses import replace

import pytest
from places import ROOT

from analysis.results import ResultsError, Spec
from paper.cells import cell, results, rounded
from paper.images import LARGEST_BYTES, PICTURES
from paper.pages import all_pages, filled
from paper.pdf import write_pdf

each_page = pytest.mark.parametrize("page", all_pages(), ids=lambda page: page.name)


@each_page
def test_numbers_and_tables_are_those_of_the_results(page):
    assert page.read_text() == filled(page.read_text()), "run python -m paper"


def test_images_are_those_of_the_results():
    assert [picture.name for picture in PICTURES if not picture.is_current()] == [], "run python -m paper"
    assert {picture.path for picture in PICTURES} == set((ROOT / "paper/images").iterdir())
    assert max(picture.path.stat().st_size for picture in PICTURES) <= LARGEST_BYTES
    assert not replace(PICTURES[0], spec=Spec("ratio_speed", where={"data": "early"})).is_current()


def test_only_the_results_behind_a_figure_keep_their_images():
    with_images = {folder.name for folder in (ROOT / "paper/results").iterdir() if results(folder.name).attachments}
    assert with_images <= {picture.results for picture in PICTURES}


def test_a_wrong_number_or_table_is_rewritten():
    source = "<!--speed ratio: snapshots, late, ans / octree-->"
    gain = cell("speed", "ratio", "snapshots", "late", "ans") / cell("speed", "ratio", "snapshots", "late", "octree")
    assert filled(f"by 1,000.5{source} times") == f"by {gain:.2f}{source} times"
    assert "wrong" not in filled("<!-- table gains -->\n| wrong |\n<!-- end -->")


@pytest.mark.parametrize(
    "text",
    [
        "1<!--speed ratio: late-->",
        "1<!--speed speed: snapshots, late, ans-->",
        "many<!--speed ratio: snapshots, late, ans-->",
        "<!-- table gains -->\n",
        "<!-- table chairs -->\n<!-- end -->",
    ],
)
def test_an_unclear_source_is_refused(text):
    with pytest.raises(ResultsError):
        filled(text)


def test_rounding():
    assert [rounded(value) for value in (0, 0.4907, 2.5, 99.96, 1163.7)] == ["0.00", "0.491", "2.50", "100", "1,164"]


@each_page
def test_links_lead_to_files_and_headings(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S)):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], target


def test_the_pdf_builds(tmp_path):
    write_pdf(tmp_path / "paper.pdf")
    assert (tmp_path / "paper.pdf").read_bytes().count(b"/Subtype/Image") >= len(PICTURES)
