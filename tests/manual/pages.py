"""Reading the manual's Markdown."""

import re
import shlex
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

ROOT = Path(__file__).parents[2]
PAGES = [
    str(path.relative_to(ROOT))
    for folder in (".", "docs", "examples")
    for path in sorted((ROOT / folder).glob("*.md"))
]


@cache
def tree(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    return SyntaxTreeNode(MarkdownIt().enable("table").parse(text))


def inside(node, kind):
    return [each for each in node.walk() if each.type == kind]


def code_in(node):
    return [each.content for each in inside(node, "code_inline")]


def anchor(heading):
    """As GitHub makes it."""
    return re.sub(r"[^\w -]", "", heading.children[0].content.lower()).replace(" ", "-")


def shell_commands(page):
    """The words of each command in the page's `sh` blocks, in order."""
    blocks = (each.content for each in inside(tree(page), "fence") if each.info == "sh")
    lines = "".join(blocks).replace("\\\n", " ")
    commands = re.split(r"\n| && ", lines)
    return [words for each in commands if (words := shlex.split(each, comments=True))]
