import os
import re
import subprocess
import sys
from collections import Counter
from ipaddress import ip_address

import pytest

APHASIA = [sys.executable, "-m", "aphasia_dist"]
STRACE = ["strace", "-fqq", "--seccomp-bpf", "--trace=connect,bind,sendto,sendmsg,sendmmsg"]
ADDRESS = re.compile(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"')


@pytest.mark.slow
@pytest.mark.parametrize("runner", ["auto", "ray"])
def test_after_prefetch_the_demo_keeps_to_loopback(demo, tmp_path, runner):
    """Without HF_HUB_OFFLINE: a model that is in the cache is not even asked about."""
    environment = {name: value for name, value in os.environ.items() if name != "HF_HUB_OFFLINE"}
    options = {"cwd": tmp_path, "env": environment, "check": True}
    subprocess.run([*APHASIA, "prefetch"], **options)
    for command in demo:
        trace = tmp_path / f"{command[0]}.trace"
        subprocess.run([*STRACE, "-o", trace, *APHASIA, *command, f"--runner={runner}"], **options)
        calls = trace.read_text(errors="replace")
        addresses = Counter(ADDRESS.findall(calls))
        print(command[0], runner, dict(addresses))
        assert all(ip_address(each).is_loopback for each in addresses)
        assert "htons(53)" not in calls  # a resolver on loopback would pass the question on
        if runner == "ray" and command[0] == "extract":
            assert addresses
