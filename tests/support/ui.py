"""Starts the server behind `unturn ui`, and sends it requests."""

import contextlib
import http.client
import json
import signal
import subprocess
from urllib.parse import urlsplit


class Server:
    def __init__(self, url):
        self.url = urlsplit(url)

    def ask(self, route, method="GET", prefix=None, **headers):
        connection = http.client.HTTPConnection(self.url.hostname, self.url.port, timeout=60)
        with contextlib.closing(connection):
            connection.request(method, (prefix or self.url.path) + route, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def json(self, route, method="GET"):
        return json.loads(self.ask(route, method).body)


@contextlib.contextmanager
def serving(p, *args):
    command = p.command("--json", "ui", *args)
    with subprocess.Popen(command, cwd=p.root, env=p.env, stdout=subprocess.PIPE) as process:
        try:
            yield Server(json.loads(process.stdout.readline())["url"])
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
