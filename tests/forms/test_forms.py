"""Every reader on every form: the clean file's result, or a message that names the cause.

Each test is one file, so `pytest tests/forms/test_forms.py` counts them.
"""

import re
from functools import cache

import pytest

from aphasia_dist.problems import UserError
from tests.forms.forms import CONTAINERS, REFUSED_TEXT_FORMS, ROW_FORMS, TEXT_FORMS, decomposed
from tests.forms.readers import READERS, TABLES

FOLDERS = ("my files (copy 2)", "Liège 粵語", decomposed("Liège"), "v1.2.final", "[a] 100%d *")

# Reader, what is written in place of what, and then None or what the message must say.
TYPED = [
    ("chat", "\t", "    ", None),
    ("chat", ":\t", ":", None),
    ("chat", " ", "\xa0", None),
    ("chat", "\x15", "•", None),
    ("chat", "'", "’", None),
    ("chat", " . ", ". ", None),
    ("chat", "*PAR", "*par", None),
    ("chat", "\n*", "\n *", None),
    ("chat", "%com", "\t%com", None),
    ("chat", "@G:\tCat", " @G:\tCAT", None),
    ("chat", "@End", "  @End", None),
    ("chat", "@Participants", "@participants", None),
    ("chat", "PAR Participant,", "PAR Ann Participant ,", None),
    ("chat", "|PAR|", "|par|", None),
    ("chat", "|PAR|61;06.|female|", "| PAR | 61;06. | Female |", None),
    ("chat", "61;06.", "61;6", None),
    ("chat", "61;06.", "61,5", None),
    ("chat", "68.4", "68,4", None),
    ("chat", "[* p:n]", "[*P:N]", None),
    ("chat", "[x 3]", "[X3]", None),
    ("chat", "[+ exc]", "[+EXC]", None),
    ("chat", "the [/]", "the (.) [/]", None),
    ("chat", "the [/]", "the , [/]", None),
    ("chat", "&-um", "(1,5) &um", None),
    *(("chat", "s:\teng", f"s:\t{code}", None) for code in ("ENG", "en", "en-US", "eng,")),
    *(("chat", "25-MAR-2021", d, None) for d in ("25-Mar-21", "2021-03-25", "3/25/2021")),
    ("chat", "25-MAR-2021", "03/04/2021", r":8: .*'03/04/2021' is ambiguous"),
    ("chat", "s:\teng", "s:\tEnglish", ":3: .*no language code"),
    ("chat", "@UTF8", "Transcript of visit 1\n@UTF8", ":1: the line starts with none"),
    ("chat", "\n\ton the", "\non the", ":12: the line starts with none"),
    ("chat", "\x15", "", ":10: a time has lost its bullet"),
    ("chat", "@End\n", "@End\n@Begin\n*PAR:\tmore .\n@End\n", ":16: another transcript"),
    ("corpus", "start,end", "Onset [s],Stop time", None),
    ("corpus", ",aq,", ",WAB AQ (0-100),", None),
    ("corpus", "a/take", "a\\take", None),
    ("corpus", "isn't", "isn’t", None),
    ("corpus", ",33.2,", ",33,2,", ":5: more cells"),
    ("corpus", "2021-03-25", "44280", ":2: the date '44280' is not a whole date"),
    ("corpus", "1200.5", "#VALUE!", ":4: the start in seconds is not a number"),
    ("corpus", ",13,", ",n/a,", ":3: there is an end but no start"),
    ("corpus", "speaker", "who", "Missing: speaker"),
    ("speakers", "person", "Subject ID", None),
    ("speakers", "45,female,2023-01-17,Liège", "45,5,female,2023-01-17,", ":4: more cells"),
    ("splits", "p3,", "C.WAV,", None),
    ("splits", "person,split\n", "", "Missing: person; split"),
    ("lexicon", " ", "\t", None),
    ("lexicon", " ", "\xa0", None),
    ("lexicon", " ", ",", None),
    ("lexicon", " ", ";", None),
    ("lexicon", "boy", "BOY", None),
    ("lexicon", "'", "’", None),
    ("lexicon", "café", "# Our words\ncafé", None),
    ("lexicon table", ",", ";", None),
    ("lexicon table", ",", "\t", None),
    ("lexicon table", ",", "|", None),
    ("lexicon table", "word,phones", "sep=,\nOur words\n,\nWord , Pronunciation:", None),
    ("lexicon table", "word,phones", "sep=,", None),
    ("lexicon table", "boy", "word,phones\nboy", None),
    ("lm text", "the boy ran", '"The Boy, ran."', None),
    ("lm text", " ", "\xa0", None),
    ("lm text", "'", "’", None),
    ("lm text", "the café", "@UTF8\n@Begin\n*PAR:\tthe café", ":1: this is a CHAT transcript"),
    ("lm text", "the café", "id,speaker,text\n1,p,the café", ":1: this is a table"),
    ("arpa", "\t", " ", None),
    ("arpa", "café", "CAFÉ", None),
    ("arpa", "\\data", "Made by SRILM\n\n\\data", None),
    ("arpa", ".", ",", ":6: not an ARPA 1-gram"),
    ("word list", "\n", ", ", None),
    ("word list", "\n", ";", None),
    ("word list", "café", "Word\n1. Café", None),
    ("word list", "mom/mother", "• Mom / Mother", None),
    ("word list", "café", "Core words:\ncafé", ":1: this is taken for a title"),
    ("word list", "café", "Cinderella core lexicon\n\ncafé", ":1: this is taken for a title"),
    *(
        (reader, *change)
        for reader in ("settings", "search space")
        for change in [
            ("lm_scale", "LM-Scale", None),
            ("extract", "Extract", None),
            ('"kaldi"', "'Kaldi'", None),
            ("\nengine", "\nlm-scale = [1]\nengine", "are one setting"),
            ("engine =", "engine\xa0=", "line .*no-break space"),
            ('"kaldi"', "“kaldi”", "line .*straight quotation marks"),
            ("true", "True", "line .*lower case"),
            (".5", ",5", "line .*decimal point"),
        ]
    ),
    ("settings", "1.5", '"1.5"', None),
    ("settings", "study/chat", "C:\\study\\chat", "line 3.*write a path with /"),
    ("search space", "low", "Low", None),
]


def outcome(reader, path, content):
    """The result, and all that the user is told."""
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    problems = []
    try:
        return READERS[reader].read(path, problems), "\n".join(map(str, problems))
    except UserError as error:
        return None, str(error)


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    folder = tmp_path_factory.mktemp("forms")

    @cache
    def clean(reader):
        result, told = outcome(reader, folder / READERS[reader].name, READERS[reader].sample)
        assert result and not told
        return result

    def check(reader, content, cause=None, suffix=None, inside=""):
        path = folder / inside / READERS[reader].name
        result, told = outcome(reader, path.with_suffix(suffix or path.suffix), content)
        if cause:
            assert re.match(rf"{re.escape(str(path))}.*?{cause}", told)
        else:
            assert (result, told) == (clean(reader), "")

    return check


@pytest.mark.parametrize("reader", READERS)
class TestEveryReader:
    @pytest.mark.parametrize("form", TEXT_FORMS)
    def test_text_saved_another_way(self, check, reader, form):
        check(reader, TEXT_FORMS[form](READERS[reader].sample))

    @pytest.mark.parametrize("form", REFUSED_TEXT_FORMS)
    def test_what_is_no_unicode_text(self, check, reader, form):
        save, cause = REFUSED_TEXT_FORMS[form]
        check(reader, save(READERS[reader].sample), cause)

    @pytest.mark.parametrize("folder", FOLDERS)
    def test_odd_folders_and_a_suffix_in_capitals(self, check, reader, folder):
        suffix = "." + READERS[reader].name.rpartition(".")[2].upper()
        check(reader, READERS[reader].sample, suffix=suffix, inside=folder)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("reader", TABLES)
def test_a_table_in_another_container(check, reader, container):
    suffix, save = CONTAINERS[container]
    check(reader, save(TABLES[reader].rows), suffix=suffix)


@pytest.mark.parametrize(
    ("reader", "form", "container"),
    [
        (reader, form, container)
        for reader, table in TABLES.items()
        for form, change in ROW_FORMS.items()
        if change(table.rows) != table.rows
        for container in list(CONTAINERS)[:2]
    ],
)
def test_a_table_typed_another_way(check, reader, form, container):
    suffix, save = CONTAINERS[container]
    check(reader, save(ROW_FORMS[form](TABLES[reader].rows)), suffix=suffix)


@pytest.mark.parametrize(("reader", "usual", "written", "cause"), TYPED)
def test_a_detail_typed_another_way(check, reader, usual, written, cause):
    assert usual in READERS[reader].sample
    check(reader, READERS[reader].sample.replace(usual, written), cause)
