"""ClickHouse's HTTP interface over chDB: as much of it as clickhouse-connect uses. It stands in for a server.

python clickhouse_front.py FOLDER PORT
"""

import base64
import email
import email.policy
import gzip
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import chdb

USER, PASSWORD = "writer", "server-password-29"
MAX_FIELD_BYTES = 128 * 1024  # a server's http_max_field_value_size
TRANSPORT = {"database", "query", "query_id", "wait_end_of_query", "client_protocol_version", "enable_http_compression"}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    losing_answers = threading.Event()
    lost_inserts: set = set()  # noqa: RUF012

    def setup(self):
        super().setup()
        self.engine = chdb.connect(sys.argv[1])

    def finish(self):
        super().finish()
        self.engine.close()

    def log_message(self, *_):
        pass

    def do_GET(self):
        if self.path == "/lose-answers":  # from now on each insert takes effect, and its first answer is lost
            self.losing_answers.set()
        self.answer(200, b"Ok.\n")

    def do_POST(self):
        fields, body = dict(parse_qsl(urlsplit(self.path).query, keep_blank_values=True)), self.read_body()
        if self.headers["Authorization"] != "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode():
            return self.answer(403, b"Code: 516. DB::Exception: Authentication failed. (AUTHENTICATION_FAILED)")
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
        self.engine.query(f"USE `{fields.get('database', 'default')}`")
        self.engine.query(
            "SET " + ", ".join(f"{n} = '{v}'" for n, v in ({"insert_deduplication_token": ""} | settings).items())
        )
        statement, is_insert, rows = body.partition(b" FORMAT Native\n")
        if not (is_insert and statement.startswith(b"INSERT")):
            return self.engine.query(fields.get("query", "") + body.decode(), "TabSeparated", params=parameters).bytes()
        with tempfile.NamedTemporaryFile(dir=sys.argv[1]) as file:
            file.write(rows)
            file.flush()
            return self.engine.query(f"{statement.decode()} FROM INFILE '{file.name}' FORMAT Native").bytes()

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


if __name__ == "__main__":
    keeps_the_engine_alive = chdb.connect(sys.argv[1])
    Front(("127.0.0.1", int(sys.argv[2])), Handler).serve_forever()
