#!/bin/bash
{% for option in options %}
#SBATCH {{ option }}
{% endfor %}

{% for line in site.setup %}
{{ line }}
{% endfor %}
set -u
unset RAY_ADDRESS
export HF_HUB_OFFLINE=1 PYTHONUNBUFFERED=1 APHASIA_SAVE_SECONDS={{ site.notice_seconds * 2 // 3 }}
{% if not site.gpus %}
export CUDA_VISIBLE_DEVICES=  # none was granted, though the node may have some
{% endif %}

# Each run has its own folder, for its token and for what its nodes tell each other.
run={{ logs | quoted }}/$SLURM_JOB_ID
scratch={{ scratch | expanded }}
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")

srun --ntasks-per-node=1 --kill-on-bad-exit=1 --quiet bash -c '
    fail() { echo "aphasia: error: node $SLURMD_NODENAME $1" >&2; exit 1; }
    mkdir -p "$0" && test -w "$0" || fail "cannot write to $0: change --scratch"
{% if site.image %}
    hash apptainer 2>/dev/null || fail "has no apptainer: load its module with --setup"
{% endif %}
    for path; do
        test -r "$path" || fail "cannot see $path: move it to storage that the nodes share"
    done' "$scratch" {{ needed | quoted }} || exit 1

rm -rf "$run" && mkdir -m 700 "$run" && : > "$run/notice" || exit 1
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$run"' EXIT
trap 'echo stop > "$run/notice"' USR1 TERM

{% if site.image %}
python=(apptainer exec --bind "$scratch" {{ container | quoted }} python)
{% else %}
python=({{ program | quoted }})
{% endif %}

# on NODE ROLE PEER [ARGUMENT]...: Ray on NODE, at the address by which it reaches PEER.
# A step to each node, so that the loss of one ends no other. `exec` leaves no subshell for
# Slurm's SIGTERM to end while the step checkpoints.
on() {
    local peer
    peer=$(scontrol show node "$3" | grep -oP 'NodeAddr=\K\S+') || peer=$3
    exec srun --nodes=1 --ntasks=1 --nodelist="$1"{{ " --cpus-per-task=%d" % site.cpus if site.cpus else "" }} --quiet \
        "${python[@]}" -m aphasia_dist.slurm.node {{ version }} "$run" "$scratch" "$2" "$peer" "${@:4}"
}

for node in "${nodes[@]:1}"; do
    for _ in 1 2 3; do
        (on "$node" worker "${nodes[0]}") && break
        test -e "$run/done" && break
        echo "aphasia: Ray ended on $node, and is started again" >&2
    done &
done
on "${nodes[0]}" head "${nodes[1]:-{{ "$SLURM_SUBMIT_HOST" if not arguments else "localhost" }}}" {{ arguments | quoted }} &
head=$!
# A signal ends `wait` early.
while wait "$head"; status=$?; kill -0 "$head" 2>/dev/null; do :; done
touch "$run/done"
for _ in {1..50}; do test -n "$(jobs -rp)" && sleep 0.2; done
{% if arguments %}

# A job that Slurm has cancelled or requeued is no longer RUNNING.
if ((status == {{ interrupted }})) && [[ $(squeue -h -j "$SLURM_JOB_ID" -o %T) == RUNNING ]]; then
    if ((${SLURM_RESTART_COUNT:-0} < {{ site.requeues }})); then
        rm -rf "$run"
        # Slurm then ends this script. An earlier exit could be taken for the job's failure.
        trap - TERM
        scontrol requeue "$SLURM_JOB_ID" && sleep 60
    else
        echo "aphasia: error: unfinished after {{ site.requeues }} requeues: submit it again to resume" >&2
    fi
fi
{% endif %}
exit "$status"
