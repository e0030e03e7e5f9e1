import io
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from crewboard import Board
from crewboard.services import file_storage
from crewboard.workspaces import shared_stores


class Oss(BaseHTTPRequestHandler):
    """Alibaba OSS, which refuses a bucket's name in the path, and a conditional put."""

    def do_PUT(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path.startswith("/crew/"):
            self._answer(403, b"<Error><Code>SecondLevelDomainForbidden</Code></Error>")
        elif "If-None-Match" in self.headers:
            self._answer(400, b"<Error><Code>NotImplemented</Code></Error>")
        else:
            self.server.objects[self.path] = body
            self._answer(200)

    def do_HEAD(self):
        self._answer(200 if self.path in self.server.objects else 404)

    def _answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", '"1"')
        self.send_header("Last-Modified", self.date_time_string())
        self.end_headers()
        self.wfile.write(body)


def test_store_that_refuses_conditional_puts_and_path_style_is_written_once():
    with ThreadingHTTPServer(("127.0.0.1", 0), Oss) as server:
        server.objects = {}
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        variables = {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}",
            "AWS_ACCESS_KEY_ID": "id",
            "AWS_SECRET_ACCESS_KEY": "secret",
            "AWS_VIRTUAL_HOSTED_STYLE_REQUEST": "true",
        }
        store = shared_stores.at("s3://crew/files", variables)
        store.put("a", io.BytesIO(b"first"), once=True)
        store.put("a", io.BytesIO(b"second"), once=True)
        server.shutdown()
    assert server.objects == {"/files/a": b"first"}


@pytest.mark.parametrize("host", ["oss-cn-beijing.aliyuncs.com", "crew.oss-cn-beijing.aliyuncs.com"])
def test_alibabas_endpoint_gets_the_buckets_name(host):
    assert shared_stores.addressed("s3://crew/files", {"endpoint": f"https://{host}/"}) == {
        "endpoint": "https://crew.oss-cn-beijing.aliyuncs.com",
        "virtual_hosted_style_request": True,
    }


def test_large_file_that_is_written_once_is_sent_in_parts(s3):
    class Watched(io.BytesIO):
        largest = 0

        def read(self, size=-1):
            piece = super().read(size)
            self.largest = max(self.largest, len(piece))
            return piece

    variables = s3.fresh()
    source = Watched(bytes(12 << 20))
    store = shared_stores.at(variables["KANBAN_FILES_URL"], variables)
    store.put("folder/large", source, once=True)
    assert store.keys("folder") == ["folder/large"]
    assert 0 < source.largest <= 5 << 20


def test_hosts_that_start_together_agree_on_a_new_buckets_identity(postgres_url, s3):
    variables = s3.fresh()
    together = threading.Barrier(4)

    def identity(_):
        with Board(private=variables) as board:
            together.wait(30)
            return file_storage.identity(board)

    with ThreadPoolExecutor(4) as hosts:
        assert len(set(hosts.map(identity, range(4)))) == 1
