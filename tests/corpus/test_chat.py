import datetime

import pylangacq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aphasia_dist.corpus import chat as chat_module


def test_the_reference_files_have_no_problem_and_pylangacq_counts_the_same(shared, read):
    corpus = read(shared / "data/chat-reference")
    assert len(corpus.recordings) == 77
    assert corpus.problems == ()
    for recording in corpus.recordings:
        oracle = [
            u
            for u in pylangacq.read_chat(recording.source, strict=False).utterances()
            if u.participant
        ]
        assert [u.speaker for u in recording.utterances] == [u.participant for u in oracle]


def test_headers(chat, read):
    chat("adler01b.cha", "@Date:\t03-MAR-2012", age="61;06.", aq="68.4 ")
    (found,) = read().recordings
    assert (found.name, found.person, found.visit) == ("adler01b", "adler01", "b")
    assert (found.aq, found.aphasia_type, found.age_years) == (68.4, "Broca", 61.5)
    assert (found.sex, found.site, found.languages) == ("female", "Site", ("eng",))
    assert found.date == datetime.date(2012, 3, 3)


@pytest.mark.parametrize(
    ("header", "cause"),
    [({"aq": "684"}, "outside 0 to 100"), ({"aq": "6o.1"}, "AQ"), ({"age": "old"}, "age")],
)
def test_a_bad_id_value_is_reported(chat, read, header, cause):
    chat("a.cha", **header)
    corpus = read()
    (problem,) = corpus.problems
    assert problem.line == 4 and cause in problem.problem
    assert corpus.recordings[0].aq is None and corpus.recordings[0].sex == "female"


@pytest.mark.parametrize(
    "broken", ["*PAR:\t<a b .", "*PAR a b .", "stray words", "@Date:\t31-FEB-2000", "@ID:\teng|x"]
)
def test_one_malformed_line_is_reported_and_the_rest_is_read(chat, read, broken):
    chat("a.cha", "*PAR:\tone .", broken, "*PAR:\ttwo .", aq="50")
    corpus = read()
    assert [problem.line for problem in corpus.problems] == [8]
    assert [each.text for each in corpus.recordings[0].utterances] == ["one", "two"]
    assert corpus.recordings[0].aq == 50


def test_ids_count_all_main_tiers_whatever_is_selected(chat, read):
    chat("a.cha", "*INV:\tgo .", "*PAR:\t<broken .", "@G:\tCat", "*PAR:\tcat .")
    assert [each.id for each in read(task="cat").recordings[0].utterances] == ["a-0003"]


def test_times(chat, read):
    chat(
        "a.cha",
        *("*PAR:\tone •100_200•", "\ttwo . •300_450•"),
        *("*PAR:\tuntimed .", "%wor:\tuntimed •500_600•", "\t. •600_700•"),
        "*PAR:\tbackwards . •900_800•",
    )
    corpus = read()
    assert [(u.text, u.start, u.end, u.line) for u in corpus.recordings[0].utterances] == [
        ("one two", 0.1, 0.45, 7),
        ("untimed", None, None, 9),
        ("backwards", None, None, 12),
    ]
    assert [problem.line for problem in corpus.problems] == [12]


def test_gems_in_any_case_and_nested(chat, read):
    say = "*PAR:\tyes ."
    chat(
        "a.cha",
        *(say, "@G:\tcinderella_intro", say, "@g: CINDERELLA", say),
        *("@Bg:\tFree talk", "@Bg:\tcat", say, "@Eg:\tCAT", say, "@Eg:\tfree talk", say),
    )
    corpus = read()
    tasks = [each.task for each in corpus.recordings[0].utterances]
    assert tasks == [None, "Cinderella_Intro", "Cinderella", "Cat", "Free talk", None]
    assert corpus.problems == ()


def test_a_mor_tier_of_another_length_is_reported_and_the_utterance_stands(chat, read, capfd):
    chat(
        "a.cha",
        *("*PAR:\t&-um the [/] the dog .", "%mor:\tdet|the n|dog ."),
        *("*PAR:\tthe big dog .", "%mor:\tdet|the n|dog ."),
    )
    corpus = read()
    assert [(each.line, "%mor" in each.problem) for each in corpus.problems] == [(10, True)]
    assert corpus.recordings[0].utterances[1].text == "the big dog"
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("declared", "participant"),
    [
        ("CHI Target_Child, PAR Participant", "PAR"),
        ("MOT Participant, CHI Child", "CHI"),
        ("EXA Investigator, WIF Partner, JOE Participant", "JOE"),
        ("EXA Investigator, SPK Speaker", "SPK"),
    ],
)
def test_who_the_participant_is(write, read, declared, participant):
    tiers = "".join(f"*{entry.split()[0]}:\thi .\n" for entry in declared.split(","))
    write("a.cha", f"@Begin\n@Participants:\t{declared}\n{tiers}@End\n")
    utterances = read().recordings[0].utterances
    assert [each.speaker for each in utterances if each.is_participant] == [participant]


def test_a_second_participants_header_adds_its_speakers(chat, read):
    chat("a.cha", "@Participants:\tWIF Partner,", "*WIF:\thello .", aq="50")
    corpus = read()
    assert corpus.problems == () and corpus.recordings[0].aq == 50


def test_a_mistyped_speaker_is_reported(chat, read):
    chat("a.cha", "*PRA:\thello .")
    assert [(each.line, "PRA" in each.problem) for each in read().problems] == [(7, True)]


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\t", "    "),
        lambda text: text.replace("\n", " \n"),
        lambda text: text.replace("\x15", "•"),
    ],
)
def test_other_editors_forms_read_the_same(chat, write, read, resave):
    path = chat("a.cha", "@G:\tCat", "*PAR:\tone", "\ttwo . •0_900•", aq="50")
    expected = read()
    write("a.cha", resave(path.read_text(encoding="utf-8")))
    assert read() == expected


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (b"", None, "empty"),
        (b"shopping list\nmilk\n", None, "not a CHAT"),
        ("@Begin\r\n\r\n*PAR:\tcafé .".encode("cp1252"), 3, "not UTF-8"),
        ("@Begin\n@End".encode("utf-16")[:-1], 2, "not UTF-8"),
        (b"{\\rtf1 @Begin", None, "rich text"),
        (b"@Begin\n@Participants:\tPAR Participant\n*PAR:\tand th", 3, "cut short"),
    ],
)
def test_one_bad_file_does_not_sink_the_batch(chat, write, read, content, line, cause):
    chat("good.cha")
    bad = write("bad.cha", content)
    corpus = read()
    (problem,) = corpus.problems
    assert (problem.file, problem.line) == (str(bad), line) and cause in problem.problem
    assert corpus.recordings[-1].name == "good"


def test_a_huge_file_is_refused_unread(write, read):
    with write("huge.cha").open("wb") as file:
        file.truncate(chat_module.MAX_MEGABYTES * 10**6 + 1)
    assert "limit" in read().problems[0].problem


STARTS = ["*PAR:\t", "*PAR:\ta . \n%mor:\t", "%mor:\t", "@ID:\t", "@Date:\t", "@Media:\t", "\t"]
STARTS += ["@Participants:\t", "@Bg:\t", "@Eg:\t", "@Languages:\t", "*", "@", ""]
SCRAPS = st.sampled_from([*"|||;.,<>[]~$-/ é•", "PAR", "01-JAN-", "99", "n|a", "[/]", "[x 2]"])
LINES = st.builds(
    str.__add__, st.sampled_from(STARTS), st.lists(SCRAPS | st.text(max_size=2)).map("".join)
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LINES, max_size=6))
def test_no_lines_lose_the_file(chat, read, lines):
    chat("a.cha", *lines, "*PAR:\tthe end .")
    assert read().recordings[0].utterances[-1].text == "the end"
