"""ClickHouse's HTTP interface over chDB: as much of it as clickhouse-connect uses. It stands in for a server.

python clickhouse_front.py FOLDER PORT [VERSION_TO_REPORT]

The engine is that of whichever chDB is first on the path. It enforces each user's grants and settings itself.
"""

import base64
import email
import email.policy
import gzip
import re
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit
from xml.etree import ElementTree

import chdb

USER, PASSWORD = "writer", "server-password-29"
# chDB has one user, so each of these is a role of that one, and the settings of a profile.
USERS = {
    USER: ["SET ROLE everything"],
    "readonly_1": ["SET ROLE everything", "SET readonly = 1"],
    "readonly_2": ["SET ROLE everything", "SET readonly = 2"],
    "select_only": ["SET ROLE selecting"],
    "grafana": ["SET ROLE grafana", "SET readonly = 1"],
    "null_joins": ["SET ROLE everything", "SET join_use_nulls = 1, readonly = 1"],
}
GRAFANA_USER = Path(__file__).parents[2] / "deploy" / "grafana" / "clickhouse-user.xml"
MAX_FIELD_BYTES = 128 * 1024  # a server's http_max_field_value_size
TRANSPORT = {"database", "query", "query_id", "wait_end_of_query", "client_protocol_version", "enable_http_compression"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    losing_answers = threading.Event()
    lost_inserts: set = set()  # noqa: RUF012

    def setup(self):
        super().setup()
        self.sessions = {}

    def finish(self):
        super().finish()
        for session in self.sessions.values():
            session.close()

    def sign_in(self, user):
        if user not in self.sessions:
            self.sessions[user] = chdb.connect(self.server.address_of_engine)
            for statement in USERS[user]:
                self.sessions[user].query(statement)
        self.engine = self.sessions[user]

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path == "/lose-answers":  # from now on each insert takes effect, and its first answer is lost
            self.losing_answers.set()
        self.answer(200, b"Ok.\n")

    def do_POST(self):
        fields, body = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)), self.read_body()
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        user, _, password = login.partition(":")
        if user not in USERS or password != PASSWORD:
            return self.answer(403, b"Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
        self.sign_in(user)
        if sys.argv[3:] == ["18.16.1"] and b"system.settings" in body:  # as that server answers
            return self.answer(404, b"Code: 47, e.displayText() = DB::Exception: Unknown identifier: readonly")
        if sys.argv[3:]:
            body = body.replace(b"version()", f"'{sys.argv[3]}'".encode())
        if "multipart" in self.headers.get("Content-Type", ""):
            form = email.message_from_bytes(
                f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body, policy=email.policy.HTTP
            )
            fields |= {
                p.get_param("name", header="content-disposition"): p.get_payload(decode=True).decode()
                for p in form.iter_parts()
            }
            body = b""
        if any(len(value.encode()) > MAX_FIELD_BYTES for value in fields.values()):
            return self.answer(400, b"HTML Form Exception: Field value too long")
        try:
            result = self.run(fields, body)
        except RuntimeError as error:
            return self.answer(500, str(error).encode())
        token = fields.get("insert_deduplication_token")
        if token and self.losing_answers.is_set() and token not in self.lost_inserts:
            self.lost_inserts.add(token)
            self.close_connection = True
        else:
            self.answer(200, result)

    def run(self, fields, body):
        parameters = {name.removeprefix("param_"): value for name, value in fields.items() if name.startswith("param_")}
        settings = {
            n: v for n, v in fields.items() if n not in TRANSPORT and not n.startswith(("param_", "http_", "send_"))
        }
        if "database" in fields:
            self.engine.query("USE `{}`".format(re.sub(r"[`\\]", r"\\\g<0>", fields["database"])))
        self.engine.query(
            "SET " + ", ".join(f"{n} = '{v}'" for n, v in ({"insert_deduplication_token": ""} | settings).items())
        )
        whole = fields["query"].encode() + b"\n" + body if "query" in fields else body
        if not (insert := re.match(rb"(INSERT [^\n]*) FORMAT (Native|ArrowStream)\n", whole)):
            return self.engine.query(fields.get("query", "") + body.decode(), "TabSeparated", params=parameters).bytes()
        with tempfile.NamedTemporaryFile(dir=sys.argv[1]) as file:
            file.write(whole[insert.end() :])
            file.flush()
            statement, form = map(bytes.decode, insert.groups())
            return self.engine.query(f"{statement} FROM INFILE '{file.name}' FORMAT {form}").bytes()

    def read_body(self):
        chunks = [self.rfile.read(int(self.headers.get("Content-Length", 0)))]
        while "Transfer-Encoding" in self.headers:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16)))
            self.rfile.readline()
            if not chunks[-1]:
                break
        body = b"".join(chunks)
        return gzip.decompress(body) if "Content-Encoding" in self.headers else body

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body or b"")))
        self.end_headers()
        self.wfile.write(body or b"")


class Front(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, *_):
        pass  # clients are killed mid-request all the time


def configure(folder):
    """Returns the engine's configuration file."""
    grafana = ElementTree.tostring(ElementTree.parse(GRAFANA_USER).find("users/grafana/grants"), encoding="unicode")
    (folder / "users.xml").write_text(
        f"""<clickhouse><profiles><default/></profiles>
        <roles>
            <everything><grants><query>GRANT ALL ON *.*</query></grants></everything>
            <selecting><grants><query>GRANT SELECT ON tingchao.*</query></grants></selecting>
            <grafana>{grafana}</grafana>
        </roles>
        <users><default>
            <password/><profile>default</profile><networks><ip>::/0</ip></networks>
            <grants><query>GRANT everything, selecting, grafana</query></grants>
        </default></users></clickhouse>"""
    )
    (folder / "config.xml").write_text(f"<clickhouse><users_config>{folder / 'users.xml'}</users_config></clickhouse>")
    return folder / "config.xml"


if __name__ == "__main__":
    # Without this folder, chDB 25.8 does not start the task that drops tables, and DROP ... SYNC never returns.
    Path(sys.argv[1], "metadata").mkdir(parents=True, exist_ok=True)
    address_of_engine = f"{sys.argv[1]}?config-file={configure(Path(sys.argv[1]).resolve())}"
    keeps_the_engine_alive = chdb.connect(address_of_engine)
    front = Front(("127.0.0.1", int(sys.argv[2])), Handler)
    front.address_of_engine = address_of_engine
    front.serve_forever()
