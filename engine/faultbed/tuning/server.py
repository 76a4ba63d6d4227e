"""An HTTP server with at most one deliberate fault, on 127.0.0.1:$PORT.

usage: server.py wait MS | cpu MS | warm-up COLD_MS PERIOD_MS WARM_MS
"""

import os
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

BODY = b'{"ok":true}'
REPLY = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)


def wait(seconds):
    return lambda: time.sleep(seconds)


def cpu(seconds):
    # The GIL runs one computation at a time anyway. Queueing the rest on a lock
    # and switching often keeps the accepting thread from starving, a second fault.
    turn = threading.Lock()
    sys.setswitchinterval(0.0005)

    def work():
        with turn:
            # CPU time, unlike the wall clock, costs the same on a busy machine.
            end = time.thread_time() + seconds
            state = 1
            while time.thread_time() < end:
                for i in range(1000):
                    state = (state * 31 + i) % 65521

    return work


def warm_up(cold, period, warm):
    first = None

    def work():
        nonlocal first
        now = time.monotonic()
        if first is None:
            first = now
        time.sleep(cold if now - first < period else warm)

    return work


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.work()
        self.wfile.write(REPLY)


class Server(ThreadingHTTPServer):
    request_queue_size = 4096

    def handle_error(self, request, client_address):
        # A load generator drops its connections when it stops.
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


def main():
    faults = {"wait": wait, "cpu": cpu, "warm-up": warm_up}
    if len(sys.argv) < 2 or sys.argv[1] not in faults:
        sys.exit(__doc__)
    work = faults[sys.argv[1]](*(float(ms) / 1000 for ms in sys.argv[2:]))
    server = Server(("127.0.0.1", int(os.environ["PORT"])), Handler)
    server.work = work
    server.serve_forever()


if __name__ == "__main__":
    main()
