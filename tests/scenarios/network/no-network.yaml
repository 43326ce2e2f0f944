name: a download that fails in silence gives a wrong result
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/fetch.py, careless, 192.0.2.1]
faults: [no-network]
expect: wrong-result
---
name: the host and the reason are clear
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/fetch.py, careful, 192.0.2.1]
faults: [no-network]
expect: {outcome: clear-error, message: Network is unreachable}
---
name: a program with an offline copy recovers
command: [$SCENARIO_DIR/isolated, python3, $SCENARIO_DIR/fetch.py, offline, 192.0.2.1]
faults: [no-network]
expect: recovered
---
name: loopback works
command: [python3, $SCENARIO_DIR/fetch.py, careless, 127.0.0.1]
faults: [no-network]
expect: not-triggered
---
name: each route fails as it does in a real network with loopback alone
setup: |
  PATH=$PATH:/usr/sbin
  unshare --map-root-user --net sh -c 'ip link set lo up && python3 "$SCENARIO_DIR/routes.py"' >real.txt
command: '"$SCENARIO_DIR/isolated" python3 "$SCENARIO_DIR/routes.py" >seen.txt'
faults: [no-network]
expect: {outcome: wrong-result, then: diff real.txt seen.txt}
