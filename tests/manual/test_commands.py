"""Every documented command is read by the real parser. Nothing is run."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

import pytest

from aphasia_dist.cli import submit, tune
from aphasia_dist.cli.arguments import parse
from aphasia_dist.cli.commands import COMMANDS
from aphasia_dist.problems import UserError
from docs import make_commands
from tests.manual.pages import PAGES, ROOT, code_in, shell_commands, tree

GENERIC = re.compile(r"COMMAND|aphasia NAME|\.\.\.|…|\[|--help|--version")
GROUPS = ("aphasia tune", "aphasia models", "aphasia ratings")
JOBS = {re.sub("[- ]", "_", name): name.split() for name in (*COMMANDS, "tune")}


def read(arguments):
    if arguments[0] == "tune":
        tune.parse(arguments[1:])
    elif arguments[0] == "submit":
        job = submit.read(arguments[1:])[1]
        if job != [submit.CLUSTER] and not job[0].endswith(".py"):
            read(job)
    else:
        parse(arguments)


def arguments_in(words):
    """Of `aphasia` or of a job's script, whatever starts it and whatever follows it."""
    words = list(takewhile(lambda word: word not in ("|", ">", ";"), words))
    for place, word in enumerate(words):
        if re.fullmatch(r"(\w+=\$\(|.*bin/)?aphasia", word) and words[place + 1 :]:
            return [each.removesuffix(")").replace("$job", "1") for each in words[place + 1 :]]
        if script := re.search(r"jobs/([a-z_]+)\.py$", word):
            return [*JOBS[script[1]], *words[place + 1 :]]
    return None


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(ROOT)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_blocks_are_whole(page):
    for words in shell_commands(page):
        if (arguments := arguments_in(words)) and not GENERIC.search(" ".join(words)):
            read(arguments)


@pytest.mark.parametrize("page", PAGES)
def test_commands_in_the_text_have_real_names_and_flags(page):
    for code in code_in(tree(page)):
        if code.startswith("aphasia ") and code not in GROUPS and not GENERIC.search(code):
            try:
                read(shlex.split(code)[1:])
            except UserError as error:
                assert re.search("is missing: give|name what to run", str(error)), code


@pytest.mark.parametrize("page", PAGES)
def test_scripts_and_make_targets_exist(page):
    text = Path(page).read_text(encoding="utf-8")
    scripts = re.findall(r"(?<![\w/])(?:benchmarks|cluster|docs|examples|jobs)/[a-z_]+\.py", text)
    assert [each for each in scripts if not Path(each).exists()] == []
    targets = re.findall(r"^([\w-]+):", Path("Makefile").read_text(), re.MULTILINE)
    assert set(re.findall(r"(?:^|`)make ([a-z-]+)", text, re.MULTILINE)) <= set(targets)


def test_the_reference_is_current():
    written = make_commands.PAGE.read_text(encoding="utf-8")
    assert written == make_commands.reference(), "run `python docs/make_commands.py`"
