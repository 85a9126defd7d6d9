"""The README, the manual's page and the notebook do what they say."""

import re
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from support import ROOT, command


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def run_page(page):
    Path("page.py").write_text("\n".join(blocks(page, "python")))
    return command("page.py", program=sys.executable)


def test_the_readme():
    assert re.search(r"my-td +alpha=0.8 .* best", run_page("README.md"))


def test_the_page_goes_from_an_idea_to_a_figure_beside_the_baselines():
    run_page("docs/python.md")
    figure = Path("counting.svg").read_text()
    assert all(name in figure for name in ["counting-td", "td-lambda", "n-step-td"])
    for scenario in blocks("docs/python.md", "yaml"):
        Path("page.yaml").write_text(scenario)
        command("run", "page.yaml")


def test_the_notebook_shows_a_verdict_and_figures():
    notebook = nbformat.read(ROOT / "examples/idea-to-figure.ipynb", as_version=4)
    NotebookClient(notebook, timeout=300).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("clipped-td" in data.get("text/html", "") and "<img" in data["text/html"] for data in shown)
    assert any("image/png" in data for data in shown)
