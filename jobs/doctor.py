#!/usr/bin/env python3
"""`aphasia doctor` as a Ray job: `ray job submit jobs/doctor.py`."""

import sys

from aphasia_dist.cli.main import main

sys.exit(main(["doctor", *sys.argv[1:]]))
