about: Two jobs compile into one cold kernel cache.
command: mini-pic -s 10
faults: [cache-race]
expect: recovered
