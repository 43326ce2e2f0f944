name: guarded
ranks: 4
launcher: srun -K -p gpu -N 2 --ntasks-per-node 2 --gres gpu:1 -n $RANKS
command: mini-pic -d 2 2 -s 4 --managed --cache-dir $CACHE
faults: [managed-access: { rank: 3 }]
expect: { outcome: clear-error, message: [rank 3, no concurrent managed access] }
---
name: unguarded
ranks: 4
launcher: srun -K -p gpu -N 2 --ntasks-per-node 2 --gres gpu:1 -n $RANKS
command: mini-pic -d 2 2 -s 4 --managed --cache-dir $CACHE --unguarded
faults: [managed-access: { rank: 3 }]
expect: { outcome: crash, signal: SIGBUS }
