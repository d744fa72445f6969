"""A real Slurm of two nodes, in network namespaces from which nothing else can be reached."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost({first})
SlurmUser=root
AuthInfo=socket={folder}/munge.sock
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/ctld.pid
SlurmdPidFile={folder}/d-%n.pid
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1,sched_min_interval=0
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
MessageTimeout=60
NodeName=n1 NodeHostname=localhost NodeAddr={first} Port=17001 CPUs=2
NodeName=n2 NodeHostname=localhost NodeAddr={second} Port=17002 CPUs=2
PartitionName=short Nodes=ALL Default=YES MaxTime=60
PartitionName=urgent Nodes=ALL PriorityTier=2
"""


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it took too long"
        time.sleep(0.1)
    return value


class Slurm:
    """Commands run on the first node. The second cannot see what is in `hidden`."""

    def __init__(self, folder, login):
        self.login, self.hidden, self.logs = login, folder / "hidden", folder / "logs"
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf")}

    def run(self, *command, check=True, **options):
        environment = os.environ | self.environment | options.pop("env", {})
        done = subprocess.run(
            [*self.login, *map(str, command)],
            env=environment,
            capture_output=True,
            text=True,
            **options,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def submit(self, *arguments, **options):
        command = [sys.executable, "-m", "aphasia_dist", "submit", "--logs", self.logs]
        return self.run(*command, *arguments, **options)

    def start(self, *arguments, **options):
        return self.submit(*arguments, **options).stdout.strip()

    def job(self, number):
        words = self.run("scontrol", "show", "job", number).stdout.split()
        return dict(word.partition("=")[::2] for word in words)

    def log(self, number):
        path = self.logs / f"{number}.log"
        return path.read_text() if path.exists() else ""

    def state(self, number):
        job = self.job(number)
        if job["Reason"] == "BeginTime":  # Slurm holds a requeued job back for two minutes
            time.sleep(2)  # a node refuses it within the second in which it ended
            self.run("scontrol", "update", f"job={number}", "StartTime=now", check=False)
        return job["JobState"]

    def ended(self, number, seconds=900):
        unfinished = ("PENDING", "RUNNING", "COMPLETING", "REQUEUED", "CONFIGURING")
        wait_for(lambda: self.state(number) not in unfinished, seconds)
        return self.job(number)

    def while_running(self, number, condition):
        def is_due():
            assert self.state(number) not in ("FAILED", "COMPLETED"), self.log(number)
            return condition()

        return wait_for(is_due)


@contextmanager
def running_slurm(folder, on_loopback=False):
    """Unless `on_loopback`, each node is a host of its own, and a cable joins them."""
    with ExitStack() as stack:

        def start(*command):
            log = stack.enter_context((folder / "daemons.log").open("a"))
            environment = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
            process = subprocess.Popen(
                list(map(str, command)), stdout=log, stderr=log, env=environment
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process.pid

        def new_host():
            number = start("unshare", "--net", "sleep", "infinity")
            own = os.readlink("/proc/self/ns/net")
            wait_for(lambda: os.readlink(f"/proc/{number}/ns/net") != own)
            enter = ["nsenter", f"--net=/proc/{number}/ns/net"]
            subprocess.run([*enter, "ip", "link", "set", "lo", "up"], check=True)
            return number, enter

        _, first = new_host()
        if on_loopback:
            second, addresses = first, ["127.0.0.1"] * 2
            subprocess.run([*first, "ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
        else:
            (other, second), addresses = new_host(), ["10.0.0.1", "10.0.0.2"]
            cable = f"ip link add cable type veth peer name cable netns {other}"
            subprocess.run([*first, *cable.split()], check=True)
            for host, address in zip((first, second), addresses, strict=True):
                script = f"ip address add {address}/24 dev cable && ip link set cable up"
                subprocess.run([*host, "sh", "-c", script], check=True)

        slurm = Slurm(folder, first)
        slurm.hidden.mkdir()
        text = CONFIGURATION.format(folder=folder, first=addresses[0], second=addresses[1])
        (folder / "slurm.conf").write_text(text)
        (folder / "munge.key").write_bytes(os.urandom(64))
        (folder / "munge.key").chmod(0o600)
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed", "log")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.sock", *files)
        wait_for((folder / "munge.sock").exists)
        start(*first, "slurmctld", "-D")
        start(*first, "slurmd", "-D", "-N", "n1")
        hide = 'mount -t tmpfs none "$0" && exec slurmd -D -N n2'
        start(*second, "unshare", "--mount", "sh", "-c", hide, slurm.hidden)
        idle = ["sinfo", "--noheader", "--Node", "--partition=short", "--format=%T"]
        wait_for(lambda: slurm.run(*idle, check=False).stdout.split() == ["idle"] * 2, 60)
        try:
            yield slurm
        finally:
            for job in slurm.run("squeue", "--noheader", "--format=%i").stdout.split():
                slurm.run("scancel", job, check=False)
            wait_for(lambda: not slurm.run("squeue", "--noheader").stdout, 60)
