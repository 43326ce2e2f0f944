"""A launcher whose tasks a daemon starts.

`daemon.py --serve COMMAND...` is the daemon, beside the command. The client is `NAME [run] -n COUNT TASK...`.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import threading


def serve(server: socket.socket) -> None:
    while True:
        client, _ = server.accept()
        request, (out, err), _, _ = socket.recv_fds(client, 1 << 20, 2)
        count, task, folder, env = json.loads(request)
        places = [
            {"FLUX_TASK_RANK": str(rank), "FLUX_JOB_SIZE": count}
            for rank in range(int(count))
        ]
        tasks = [
            subprocess.Popen(task, cwd=folder, env=env | own, stdout=out, stderr=err)
            for own in places
        ]
        failures = sum(task.wait() != 0 for task in tasks)
        os.close(out)
        os.close(err)
        client.send(bytes([failures]))


with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as end:
    if sys.argv[1] == "--serve":
        with tempfile.TemporaryDirectory() as folder:
            os.environ["DAEMON"] = f"{folder}/socket"
            end.bind(os.environ["DAEMON"])
            end.listen()
            threading.Thread(target=serve, args=[end], daemon=True).start()
            sys.exit(subprocess.call(sys.argv[2:]))
    count, *task = sys.argv[sys.argv.index("-n") + 1 :]
    # A remote login, for one, does not keep the variables.
    env = {"PATH": os.defpath} if "FORGETFUL" in os.environ else dict(os.environ)
    end.connect(os.environ["DAEMON"])
    socket.send_fds(end, [json.dumps([count, task, os.getcwd(), env]).encode()], [1, 2])
    sys.exit(end.recv(1)[0])
