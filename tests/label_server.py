"""Run `retina label` on loopback, and reach it with MONAI Label's own client."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from unittest.mock import patch

from retina_networks.label.environment import server_python


@contextmanager
def serving(store, scratch):
    with patch.object(sys, "path", [*sys.path, str(next(server_python().parents[1].glob("lib/*/site-packages")))]):
        from monailabel.client import MONAILabelClient

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "retina_networks", "label", "vessels", store, "--port", str(port)]
    server = subprocess.Popen(command, cwd=scratch, stdout=sys.__stderr__)
    client = MONAILabelClient(f"http://127.0.0.1:{port}", tmpdir=str(scratch))
    try:
        with patch.dict(os.environ, no_proxy="127.0.0.1"):
            while server.poll() is None:
                try:
                    client.info()
                    break
                except ConnectionError:
                    time.sleep(0.3)
            yield client
    finally:
        server.kill()
        server.wait()
