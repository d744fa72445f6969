#!/usr/bin/env python3
"""`aphasia train-recognizer` as a Ray job: `ray job submit jobs/train_recognizer.py`."""

import sys

from aphasia_dist.cli.main import main

sys.exit(main(["train-recognizer", *sys.argv[1:]]))
