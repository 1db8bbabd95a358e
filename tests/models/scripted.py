"""A model server on loopback that says what a test tells it to."""

import json
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler

from kvqa.models.protocols import Prompt

KEY = "sk-not-a-real-key"


def said(text, *logprobs, **more):
    tokens = {"content": [{"logprob": value} for value in logprobs]} if logprobs else None
    return 200, {"choices": [{"message": {"content": text}, "logprobs": tokens, "finish_reason": "stop", **more}]}


def reply(model, view=None, **options):
    return model.reply([view], [[Prompt("What?", **options)]])[0][0]


class Scripted(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.listings += 1
        self.send(*((200, {"data": self.server.models}) if self.server.models is not None else (404, "")))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append({**body, "key": self.headers["Authorization"], "at": time.monotonic()})
        line = self.server.script[min(len(self.server.seen), len(self.server.script)) - 1]
        self.send(*(line(body) if callable(line) else line))

    def send(self, status, content, *headers):
        with suppress(OSError):
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            for _ in range(40 if content == "trickle" else 0):
                self.wfile.write(b" ")
                time.sleep(0.05)
            self.wfile.write(content.encode() if isinstance(content, str) else json.dumps(content).encode())

    def log_message(self, *_):
        pass
