"""An OTLP receiver on loopback, which decodes what it is sent with OpenTelemetry's own protobuf classes."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest


def _plain(attributes):
    return {one.key: getattr(one.value, one.value.WhichOneof("value")) for one in attributes}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        collector = self.server.collector
        body = self.rfile.read(int(self.headers["Content-Length"]))
        collector.asked.set()
        collector.awake.wait()
        status = collector.status if self.path == "/v1/traces" else 404
        if status == 200:
            collector.take(self.headers, body)
        self.send_response(status)
        self.send_header("Content-Type", "application/x-protobuf")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *_):
        pass


class Collector:
    def __init__(self):
        self.spans = []
        self.raw = b""
        self.headers = None
        self.status = 200
        self.asked = threading.Event()
        self.awake = threading.Event()  # cleared, it takes requests and never answers
        self.awake.set()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.collector = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def take(self, headers, body):
        self.headers = headers
        self.raw += body
        self.spans += [
            SimpleNamespace(
                name=span.name,
                id=span.span_id,
                trace=span.trace_id,
                parent=span.parent_span_id,
                failed=span.status.code == span.status.STATUS_CODE_ERROR,
                length=span.end_time_unix_nano - span.start_time_unix_nano,
                attributes=_plain(span.attributes),
                resource=_plain(group.resource.attributes),
            )
            for group in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in group.scope_spans
            for span in scope.spans
        ]

    def named(self, start):
        return [span for span in self.spans if span.name.startswith(start)]

    def close(self):
        self.awake.set()
        self._server.shutdown()
        self._server.server_close()
