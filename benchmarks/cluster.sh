#!/usr/bin/env bash
# Two ranks as two hosts, in network namespaces joined by a veth pair. They finish a job; then one
# is killed in the middle of it, and they resume to the same vectors. It needs root and iproute2.
#
#     benchmarks/cluster.sh
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'ip netns del selfgraph0; ip netns del selfgraph1; rm -r "$work"' EXIT

ip netns add selfgraph0
ip netns add selfgraph1
ip link add wire netns selfgraph0 type veth peer name wire netns selfgraph1
for rank in 0 1; do
    ip -n selfgraph$rank addr add 10.77.0.$((rank + 1))/24 dev wire
    ip -n selfgraph$rank link set wire up
    ip -n selfgraph$rank link set lo up
    python -m benchmarks planted "$work/$rank" --nodes 20000 # Each has its own copy.
done

host() {
    local rank=$1
    shift
    cd "$work/$rank"
    GLOO_SOCKET_IFNAME=wire OMP_NUM_THREADS=1 TORCH_CPP_LOG_LEVEL=ERROR ip netns exec "selfgraph$rank" \
        torchrun --nnodes 2 --node-rank "$rank" --master-addr 10.77.0.1 \
        -m selfgraph embed edges.parquet --nodes nodes.parquet --method gbt --set epochs=100 "$@"
}
job() {
    host 1 "$@" &
    (host 0 "$@") 2>&1 | grep -E '^(Error|Resuming|Wrote)' || true
    wait || true
}

job -o unbroken.npz
(
    until [ -e "$work/0/resumed.npz.checkpoint" ]; do sleep 0.1; done
    ip netns pids selfgraph1 | xargs kill -KILL
    echo "Killed the second host."
) &
job -o resumed.npz
job -o resumed.npz --resume
python -c "
import sys, numpy
first, second = (numpy.load(f'{sys.argv[1]}/{name}.npz') for name in ('unbroken', 'resumed'))
assert (first['vectors'] == second['vectors']).all()
print('The resumed job gave the same vectors, for', len(set(second['ids'])), 'ids.')" "$work/0"
