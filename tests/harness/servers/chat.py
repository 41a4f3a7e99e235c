"""An HTTP server that stands where a push or chat service would, and keeps what it is sent."""

import http.server
import json
from contextlib import ExitStack
from email.header import decode_header, make_header
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from tests.harness.processes import http_server


def text_of(header):
    """Beside a picture, ntfy takes the words in headers, which RFC 2047 encodes."""
    return str(make_header(decode_header(header)))


class Chat(ExitStack):
    """`answer` gives a request's status, or its status and its body. Only successes go into `taken`."""

    def __init__(self):
        super().__init__()
        self.asked, self.taken, self.location = [], [], ""
        self.answer = lambda _: 200
        chat = self

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                url = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = SimpleNamespace(
                    path=url.path,
                    query=dict(parse_qsl(url.query)),
                    headers=self.headers,
                    title=text_of(self.headers.get("X-Title", "")),
                    message=text_of(self.headers.get("X-Message", "")),
                    body=body,
                    json=json.loads(body) if body.startswith(b"{") else None,
                )
                answer = chat.answer(request)
                status, content = (answer, "ok") if isinstance(answer, int) else answer
                content = (content if isinstance(content, str) else json.dumps(content)).encode()
                chat.asked.append(request)
                if status == 200:
                    chat.taken.append(request)
                self.send_response(status)
                self.send_header("Location", chat.location)
                self.send_header("Content-Length", len(content))
                self.end_headers()
                self.wfile.write(content)

            do_GET = do_POST  # noqa: N815

            def log_message(self, *_):
                pass

        self.url = self.enter_context(http_server(Handler))
        self.address = self.url.removeprefix("http://")
