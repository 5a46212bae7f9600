"""A local HTTP server that plays a chat bot, an LLM vendor or Grafana, none of which can run here."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    body: bytes
    method: str

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Fake:
    answer: object  # from a Request to a status and a JSON value
    url: str = ""
    requests: list = field(default_factory=list)


@contextmanager
def fake_server(answer):
    fake = Fake(answer)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), body, self.command)
            fake.requests.append(request)
            status, value = fake.answer(request)
            with suppress(OSError):
                self.send_response(status)
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

        do_GET = do_PUT = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        fake.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield fake
        finally:
            server.shutdown()


def chat_reply(content, finish_reason="stop"):
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False)
    return 200, {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}]}


def name_by_keywords(request):
    """Answers as an LLM might, with the topic's own keywords."""
    words = list(json.loads(request.json["messages"][1]["content"])["keywords"])
    return chat_reply(
        {"name": "".join(words[:3])[:20] + "事件", "description": f"关于{words[0]}的讨论", "keywords": words}
    )
