import re
from pathlib import Path

import pytest
import yaml

import aphasia_dist
from tests.manual.pages import PAGES, ROOT, anchor, inside, tree


def links(page):
    """Each file of the project that the page points at, and the heading in it."""
    parsed = tree(page)
    targets = [each.attrs["href"] for each in inside(parsed, "link")]
    for html in inside(parsed, "html_block"):
        targets += re.findall('src="(.+?)"', html.content)
    for target in (each for each in targets if "://" not in each):
        path, _, heading = target.partition("#")
        yield (ROOT / page).parent.joinpath(path or Path(page).name).resolve(), heading


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere(page):
    broken = [
        f"{path.name}#{heading}"
        for path, heading in set(links(page))
        if not path.exists()
        or (heading and heading not in map(anchor, inside(tree(path), "heading")))
    ]
    assert not broken


def test_the_index_has_every_page():
    listed = {path.name for path, _ in links("docs/README.md")}
    assert {path.name for path in ROOT.glob("docs/*.md")} - listed == {"README.md"}


def test_the_citation_is_of_this_version():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_bytes())
    assert citation["version"] == aphasia_dist.__version__
