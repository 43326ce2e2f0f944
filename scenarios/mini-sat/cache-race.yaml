about: Two jobs compile into one cold kernel cache.
command: mini-sat pigeonhole.cnf
files: [pigeonhole.cnf]
exit-ok: [10, 20]
faults: [cache-race]
expect: recovered
