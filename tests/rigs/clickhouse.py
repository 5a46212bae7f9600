"""A ClickHouse to reach over HTTP: the front over chDB, or a real server."""

import re
import sys
import uuid
from pathlib import Path
from urllib.parse import quote, urlsplit

import clickhouse_connect

from rigs.clickhouse_front import PASSWORD, USER
from rigs.processes import Process, free_port, is_listening


class Front(Process):
    """`engine` is a folder that holds another chDB than the installed one."""

    def __init__(self, folder, engine=None, *, reports_version=None):
        self.port = free_port()
        self.url = self.url_for(USER)
        script = Path(__file__).with_name("clickhouse_front.py")
        environment = {"PYTHONPATH": str(engine)} if engine else {}
        super().__init__(sys.executable, script, folder, self.port, *filter(None, [reports_version]), **environment)

    def url_for(self, user):
        return f"http://{user}:{PASSWORD}@127.0.0.1:{self.port}?compress=gzip"

    def start(self):
        super().start()
        self.wait_for(lambda: is_listening(self.port))
        return self


def new_database(url, name=None):
    name = name or f"tingchao_test_{uuid.uuid4().hex[:8]}"
    return urlsplit(url)._replace(path=f"/{quote(name, safe='')}").geturl()


def copy_to_server(directory, url):
    """Makes a data directory's tables, rows and views anew, since an older engine cannot open a newer one's files."""
    source = clickhouse_connect.get_client(interface="chdb", path=str(directory / "tingchao.db"))
    with source, clickhouse_connect.get_client(dsn=url, autogenerate_session_id=False) as server:
        server.command("CREATE DATABASE tingchao")
        query = "SELECT name, create_table_query FROM system.tables WHERE database = 'tingchao'"
        waiting = dict(source.query(query).result_rows)
        while waiting:
            name = next(n for n in waiting if waiting.keys() & set(re.findall(r"tingchao\.(\w+)", waiting[n])) == {n})
            statement = waiting.pop(name).replace("auto_statistics_types = '', ", "")
            server.command(statement.replace("min_bytes_for_full_part_storage = 10000000, ", ""))
            if statement.startswith("CREATE TABLE"):
                rows = source.raw_query(f"SELECT * FROM tingchao.{name}", fmt="Native")
                if rows:
                    server.raw_insert(f"tingchao.{name}", insert_block=rows, fmt="Native")
