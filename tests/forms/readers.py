"""Every reader of users' files, with a clean sample, and what it makes of a file."""

import csv
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from aphasia_dist.cli.commands import COMMANDS
from aphasia_dist.corpus.reader import read_corpus
from aphasia_dist.discourse.inputs import read_transcripts as read_texts
from aphasia_dist.discourse.word_lists import read_word_list
from aphasia_dist.metrics.references import heard_words
from aphasia_dist.posteriors.language_model import read_language_model
from aphasia_dist.pronouncing.lexicon_file import read_lexicon
from aphasia_dist.ratings.entries import entries
from aphasia_dist.ratings.key import Key
from aphasia_dist.ratings.tables import read_tables as read_ratings
from aphasia_dist.ratings.transcripts import DETAILS, metrics_of, read_transcripts
from aphasia_dist.settings.config_file import read_config, read_tables
from aphasia_dist.settings.corpus import CorpusSettings
from aphasia_dist.settings.measures import MeasuresSettings
from aphasia_dist.settings.search_space import checked_space
from aphasia_dist.workflows.benchmark_hypotheses import read_hypotheses

CORPUS = """id,audio,start,end,speaker,text,aq,split,date,sex,type,task
u1,a/take.1.wav,0.5,12.679,José,"The boy, he ran.",84.5,train,2021-03-25,male,Broca,Cat
u2,a/take.1.wav,13,14.25,José,xxx café isn't open,84.5,train,2021-03-25,male,Broca,Cat
u3,b.wav,1200.5,1203,007,yes,61,validation,2020-11-04,female,Broca,Window
u4,c.wav,0,2,p3,no thank you,33.2,test,2019-01-17,female,Broca,Window
"""
SPEAKERS = """person,aq,type,age,sex,date,site
José,71.5,Anomic,61.5,male,2022-03-25,Liège
007,40,Anomic,70,female,2022-11-04,Liège
p3,99.2,Anomic,45,female,2023-01-17,Liège
"""
HYPOTHESES = """id,model,start,text
u1,tiny,0.5,"the boy, he"
u2,tiny,13,café isn't
u3,tiny,1200.5,yes
"""
RATINGS = """id,rater,accuracy,readability,note
item-0a1b2c-001,Zoë,1,2.5,"fast, café"
item-0a1b2c-002,Zoë,3,2,
item-0a1b2c-003,Zoë,2,1,
"""
BENCHMARK = """id,model,person,reference,hypothesis,wer,cer
u1,tiny,José,"the boy, he ran",the boy,0.5,0.125
u2,tiny,José,café isn't open,café,0.667,0.7
u3,tiny,p2,yes,yes,0,0
"""
TRANSCRIPTS = """id,model,recording,start,end,text
a-1,tiny,josé01a,0.5,12.679,"the boy, he ran"
a-2,tiny,josé01a,13,14.25,café isn't open
b-1,tiny,p02a,1200.5,1203,yes
"""
CHAT = """@UTF8
@Begin
@Languages:\teng
@Participants:\tPAR Participant, INV Investigator
@ID:\teng|Liège|PAR|61;06.|female|Broca||Participant||68.4|
@ID:\teng|Liège|INV|||||Investigator|||
@Media:\tp01a, video
@Date:\t25-MAR-2021
@G:\tCat
*INV:\ttell me about the café . \x150_2100\x15
*PAR:\t&-um the [/] the boy isn't
\ton the bɑk@u [: ball] [* p:n] . \x152100_6900\x15
%com:\tpoints
*PAR:\tno [x 3] I forget . [+ exc] \x157000_8500\x15
@End
"""
ARPA = """\\data\\
ngram 1=3
ngram 2=1

\\1-grams:
-0.5\t</s>
-99\t<s>\t-0.25
-0.25\tcafé\t-0.5

\\2-grams:
-0.125\t<s> café

\\end\\
"""
SETTINGS = """# Liège
[extract]
corpus = "study/chat"
lm_scale = 1.5
strict = true
engine = "kaldi"
"""
SPACE = """# Liège
[tune.extract]
lm_scale = { low = 0.5, high = 2.5, log = true }
engine = ["kaldi", "native"]
"""


class Reader(NamedTuple):
    name: str  # of the sample's file
    sample: str
    read: Callable[[Path, list], object]  # also takes a list for problems

    @property
    def rows(self):
        return list(csv.reader(self.sample.splitlines()))


def described(corpus, problems):
    problems += corpus.problems
    return [
        replace(each, source=None, utterances=[replace(u, line=0) for u in each.utterances])
        for each in corpus.recordings
    ]


def as_corpus(path, problems):
    return described(read_corpus(CorpusSettings(corpus=path, out="out")), problems)


def beside_corpus(path, **flags):
    (table := path.with_name("clean corpus.csv")).write_text(CORPUS, encoding="utf-8")
    return read_corpus(CorpusSettings(corpus=table, out="out", **flags))


def as_speakers(path, problems):
    return described(beside_corpus(path, speakers=path), problems)


def as_splits(path, problems):
    return described(beside_corpus(path, splits=path), problems)


def as_hypotheses(path, problems):
    models = read_hypotheses([path], beside_corpus(path).recordings, problems)
    return {m.model: {id: heard_words(text) for id, text in m.texts.items()} for m in models}


def as_texts(path, problems):
    return described(read_texts(MeasuresSettings(corpus=path, out="out")), problems)


def as_ratings(path, problems):
    tables = read_ratings([path], (), problems)
    found = (each for table in tables for each in entries(table, Key(), (None, None), problems))
    return [(each.item, each.rater, each.scores, each.row["note"]) for each in found]


def as_benchmark(path, problems):
    found = read_transcripts(path, problems)
    return [[each[name] for name in ("id", *DETAILS)] for each in found], metrics_of(
        found, problems
    )


def as_words(path, problems):
    return [(each.name, each.task) for each in read_word_list(path, problems)]


def as_lexicon(path, _):
    return read_lexicon(path)


def as_language_model(path, _):
    return read_language_model(path)


def as_settings(path, _):
    values = read_config(path, "extract", COMMANDS)
    return values | {"corpus": [each.relative_to(path.parent) for each in values.get("corpus", ())]}


def as_space(path, _):
    table = next(iter(read_tables(path, COMMANDS, "tune").get("tune", {}).values()), {})
    return checked_space(table, {f.name: f for f in COMMANDS["extract"].fields()}, str(path))


TABLES = {
    "corpus": Reader("corpus.csv", CORPUS, as_corpus),
    "speakers": Reader("speakers.csv", SPEAKERS, as_speakers),
    "splits": Reader("splits.csv", "person,split\nJosé,test\n007,train\np3,train\n", as_splits),
    "hypotheses": Reader("hypotheses.csv", HYPOTHESES, as_hypotheses),
    "transcripts": Reader("transcripts.csv", TRANSCRIPTS, as_texts),
    "rating sheet": Reader("ratings.csv", RATINGS, as_ratings),
    "other ratings": Reader("scores.csv", RATINGS.replace("item-0a1b2c-00", "s"), as_ratings),
    "benchmark table": Reader("key.csv", BENCHMARK, as_benchmark),
    "word table": Reader(
        "words.csv", "task,word\nCat,café\nCat,mom/mother\nFlood,isn't\n", as_words
    ),
}
TEXTS = {
    "chat": Reader("p01a.cha", CHAT, as_corpus),
    "lexicon": Reader("lexicon.txt", "café k a f e\nboy b o i\nisn't i z n t\n", as_lexicon),
    "lexicon table": Reader("lexicon.csv", "word,phones\ncafé,k a f e\nboy,b o i\n", as_lexicon),
    "lm text": Reader("lm.txt", "the café isn't open\nthe boy ran\nno\n", as_language_model),
    "arpa": Reader("lm.arpa", ARPA, as_language_model),
    "word list": Reader("words.txt", "café\nmom/mother\nisn't\nfire truck\n", as_words),
    "settings": Reader("aphasia.toml", SETTINGS, as_settings),
    "search space": Reader("space.toml", SPACE, as_space),
}
READERS = TABLES | TEXTS
