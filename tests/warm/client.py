"""`python client.py SOCKET ARGUMENTS...` is `python ARGUMENTS...` in a fork of the server."""

import marshal
import os
import signal
import socket
import sys

connection = socket.socket(socket.AF_UNIX)
connection.connect(sys.argv[1])
socket.send_fds(connection, [b"."], [0, 1, 2])
connection.sendall(marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd())))  # noqa: PTH109 - slow to import
for each in (signal.SIGINT, signal.SIGTERM):
    signal.signal(each, lambda number, _: connection.send(bytes([number])))
sys.exit(int(connection.recv(8)))
