"""One loopback server that plays every outside service, and can be told to misbehave."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from backtester.sources.membership import lists

DATES = f"/github{lists.DATES_PATH}"
LISTINGS = f"/github{lists.LISTINGS_PATH}"
SYMBOLS = "/sec/files/company_tickers.json"
UNKNOWN_SYMBOL = {"chart": {"result": None, "error": {"code": "Not Found", "description": "No data found"}}}


def chart_path(symbol):
    return f"/yahoo/v8/finance/chart/{symbol}"


def facts_path(cik):
    return f"/edgar/api/xbrl/companyfacts/CIK{cik:010d}.json"


def tiingo_path(symbol):
    return f"/tiingo/tiingo/daily/{symbol}/prices"


class Reply(NamedTuple):
    body: object = b""  # bytes, text, or anything for JSON
    status: int = 200
    truncated: bool = False
    headers: tuple = ()


class Request(NamedTuple):
    path: str
    query: dict
    headers: object


class Services(ThreadingHTTPServer):
    """`routes` maps a path to a body, a `Reply`, or a function from the request to either."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.routes = {
            "/yahoo": b"",
            "/yahoo/consent": "<html></html>",
            "/yahoo/v1/test/getcrumb": b"crumb",
            "/yahoo/v7/finance/quote": {"quoteResponse": {"result": [], "error": None}},
        }
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def asked(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def fail_once(self, path, reply):
        usual, first = self.routes[path], iter([reply])
        self.routes[path] = lambda request: next(first, usual)

    def reply_to(self, request):
        self.requests.append(request)
        reply = self.routes.get(request.path, Reply(UNKNOWN_SYMBOL, 404))
        reply = reply(request) if callable(reply) else reply
        return reply if isinstance(reply, Reply) else Reply(reply)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        reply = self.server.reply_to(Request(unquote(url.path), dict(parse_qsl(url.query)), self.headers))
        body = reply.body if isinstance(reply.body, bytes | str) else json.dumps(reply.body)
        body = body.encode() if isinstance(body, str) else body
        with suppress(ConnectionError):  # the client may have been killed
            self.send_response(reply.status)
            for header in (("Content-Length", len(body)), *reply.headers):
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if reply.truncated else body)

    def log_message(self, *args):
        pass
