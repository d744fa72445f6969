#!/usr/bin/env python3
"""`aphasia tune` as a Ray job: `ray job submit -- jobs/tune.py train-severity`."""

import sys

from aphasia_dist.cli.main import main

sys.exit(main(["tune", *sys.argv[1:]]))
