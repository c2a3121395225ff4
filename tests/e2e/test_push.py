"""`push` and `cpu --push`, against a server on loopback that decodes Pyroscope's push.v1."""

import base64
import http.server
import ssl
import subprocess
import threading

import pytest

from support import SAMPLES, output, shares


def fields(message):
    """The length-delimited fields of a protobuf message, which is all that a PushRequest has."""
    result, at = {}, 0
    while at < len(message):
        tag, length, shift, at = message[at], 0, 0, at + 1
        assert tag & 7 == 2
        while True:
            length, shift, at = length | (message[at] & 127) << shift, shift + 7, at + 1
            if message[at - 1] < 128:
                break
        result.setdefault(tag >> 3, []).append(message[at : at + length])
        at += length
    return result


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        (series,) = map(fields, fields(self.rfile.read(int(self.headers["Content-Length"])))[1])
        labels = {label[1][0].decode(): label[2][0].decode() for label in map(fields, series[1])}
        self.server.requests.append(
            {
                "path": self.path,
                "headers": self.headers,
                "labels": labels,
                "profile": fields(series[2][0])[1][0],
            }
        )
        status = self.server.answers.pop(0) if self.server.answers else 200
        if status is None:
            self.server.ended.wait(60)
            return
        self.send_response(status)
        self.send_header("Content-Length", "4")
        self.end_headers()
        self.wfile.write(b"why?")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(hotloupe):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers, server.ended = [], [], threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.start = threading.Thread(target=server.serve_forever, args=(0.02,)).start
        hotloupe.environment["no_proxy"] = "127.0.0.1"
        (hotloupe.folder / "sample").write_bytes((SAMPLES / "format-1-cpu.loupe").read_bytes())
        yield server
        server.ended.set()
        server.shutdown()


def report_of(hotloupe, request):
    (hotloupe.folder / "pushed").write_bytes(request["profile"])
    return hotloupe.json("report", "pushed")


def test_the_request_has_the_profile_labels_tenant_and_credentials(hotloupe, server):
    server.start()
    secrets = {"PYROSCOPE_BASIC_AUTH_USER": "me", "PYROSCOPE_BASIC_AUTH_PASSWORD": "s3cret"}
    result = hotloupe(
        "push",
        "sample",
        "--url",
        server.url + "/",
        "--service",
        "café",
        "--label",
        "region=eu=1",
        "--tenant",
        "t7",
        "-v",
        env=secrets,
    )
    (request,) = server.requests
    assert (
        request["path"] == "/push.v1.PusherService/Push"
        and request["headers"]["Content-Type"] == "application/proto"
    )
    assert request["labels"] == {"__name__": "process_cpu", "service_name": "café", "region": "eu=1"}
    assert request["headers"]["X-Scope-OrgID"] == "t7" and "s3cret" not in result.stderr
    assert request["headers"]["Authorization"] == "Basic " + base64.b64encode(b"me:s3cret").decode()
    assert shares(report_of(hotloupe, request)) == shares(hotloupe.json("report", "sample"))


@pytest.mark.parametrize(
    "answers, attempts, status, says",
    [
        ([400], 1, 1, "400: why?"),
        ([401], 1, 1, "PYROSCOPE_AUTH_TOKEN"),
        ([429], 2, 0, "pushed"),
        ([500, 500, 500], 2, 1, "500"),
        ([None, None], 2, 1, "timed out"),
    ],
)
def test_it_tries_again_only_where_that_can_help(hotloupe, server, answers, attempts, status, says):
    server.answers += answers
    server.start()
    result = hotloupe(
        "push",
        "sample",
        "--url",
        server.url,
        "--service",
        "s",
        "--retries",
        1,
        "--timeout",
        1 if None in answers else 30,
        status=status,
    )
    assert says in result.stderr and len(server.requests) == attempts


def test_a_label_has_one_value(hotloupe, server):
    server.start()
    words = ["push", "sample", "--url", server.url, "--service", "s", "--label", "a=1", "--label", "a=2"]
    assert "twice" in hotloupe(*words, status=2).stderr


def test_tls_is_verified(hotloupe, server, folder):
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    output(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-keyout",
        "key",
        "-out",
        "certificate",
        *subject,
        cwd=folder,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "certificate", folder / "key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.start()
    words = ["push", "sample", "--url", server.url.replace("http", "https"), "--service", "s"]
    assert "certificate" in hotloupe(*words, status=1).stderr and not server.requests
    hotloupe(*words, "--ca-file", "certificate")
    assert len(server.requests) == 1


def test_continuous_pushing_outlasts_an_outage(hotloupe, server, program):
    server.answers += [200, 500, 400]
    server.start()
    with subprocess.Popen(
        [program("antics.c", "gcc"), "serve"], **hotloupe.options(stdout=subprocess.PIPE)
    ) as subject:
        try:
            subject.stdout.readline()
            result = hotloupe(
                "cpu",
                "--pid",
                subject.pid,
                "--push",
                server.url,
                "--service",
                "s",
                "--every",
                "400ms",
                "--duration",
                3,
            )
            assert subject.poll() is None
        finally:
            subject.kill()
    assert (
        "works again" in result.stderr
        and len(server.requests) >= 5
        and not (hotloupe.folder / ".hotloupe").exists()
    )
    report = report_of(hotloupe, server.requests[4])
    assert (
        shares(report, "total")["work_for_ever"] > 95
        and 0 < report["total"] <= 1.1 * report["duration"] < 2e9
    )


def test_heap_windows_hold_what_is_live_and_what_is_new(hotloupe, server, program):
    server.start()
    push = ["--push", server.url, "--service", "shop", "--every", "200ms"]
    hotloupe("heap", "--sample", "512KiB", *push, program("allocators.cpp", "g++"), "serve")
    assert len(server.requests) >= 3 and server.requests[0]["labels"]["__name__"] == "memory"
    allocated = 0
    for request in server.requests[:-1]:
        (hotloupe.folder / "pushed").write_bytes(request["profile"])
        live = hotloupe.json("report", "pushed", "--focus", "^serve$")
        assert live["total"] == pytest.approx(50e6, rel=0.05)
        allocated += hotloupe.json("report", "pushed", "--metric", "alloc_space")["unfiltered_total"]
    assert allocated == pytest.approx(50e6, rel=0.05)
