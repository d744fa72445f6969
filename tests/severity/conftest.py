import os

import pytest
from filelock import FileLock

from aphasia_dist.settings.extract import ExtractSettings
from aphasia_dist.settings.severity import TrainSeveritySettings
from aphasia_dist.workflows.extract import extract
from aphasia_dist.workflows.train_severity import train_severity


@pytest.fixture(scope="package")
def features(tmp_path_factory, example_corpus):
    """The example corpus through the default recognizer."""
    base = tmp_path_factory.getbasetemp()
    # It takes a minute, so the workers of one run share it.
    out = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "example-features"
    with FileLock(out.with_suffix(".lock")):
        if not (out / "report.html").exists():
            extract(ExtractSettings(corpus=example_corpus, out=out))
    return out


@pytest.fixture(scope="package")
def trained(tmp_path_factory, features):
    out = tmp_path_factory.mktemp("severity")
    assert train_severity(TrainSeveritySettings(features=features, out=out)).problems == []
    return out
