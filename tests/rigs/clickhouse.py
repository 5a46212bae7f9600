"""A ClickHouse to reach over HTTP: the front over chDB, or a real server."""

import sys
import uuid
from pathlib import Path
from urllib.parse import urlsplit

from rigs.clickhouse_front import PASSWORD, USER
from rigs.processes import Process, free_port, is_listening


class Front(Process):
    def __init__(self, folder):
        self.port = free_port()
        self.url = f"http://{USER}:{PASSWORD}@127.0.0.1:{self.port}?compress=gzip"
        super().__init__(sys.executable, Path(__file__).with_name("clickhouse_front.py"), folder, self.port)

    def start(self):
        super().start()
        self.wait_for(lambda: is_listening(self.port))
        return self


def new_database(url):
    return urlsplit(url)._replace(path=f"/tingchao_test_{uuid.uuid4().hex[:8]}").geturl()
