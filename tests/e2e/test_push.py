"""`push` and `cpu --push`, against a server on loopback that decodes Pyroscope's push.v1."""

import base64
import gzip
import http.server
import ssl
import subprocess
import threading
import time

import pytest

from support import SAMPLES, output, shares


def varint(message, at):
    value, shift = 0, 0
    while True:
        value, shift, at = value | (message[at] & 127) << shift, shift + 7, at + 1
        if message[at - 1] < 128:
            return value, at


def fields(message):
    """The fields of a protobuf message, which here are numbers or are delimited by their length."""
    result, at = {}, 0
    while at < len(message):
        tag, at = varint(message, at)
        value, at = varint(message, at)
        assert tag & 7 in (0, 2)
        if tag & 7 == 2:
            value, at = message[at : at + value], at + value
        result.setdefault(tag >> 3, []).append(value)
    return result


def refusal(server, packed):
    """What Pyroscope's default limits say to a profile, or None. Its bucket of 2 MB fills at 4 MB/s."""
    unpacked = gzip.decompress(packed)
    profile, now = fields(unpacked), time.time()
    names = [profile[6][fields(kind)[1][0]] for kind in profile[1] + profile[11]]
    server.room = min(2 << 20, server.room + (now - server.last) * (4 << 20)) - len(unpacked)
    server.last = now
    if any(b"-" in name or b":" in name for name in names):
        return 400, "sample type contains - or :"
    if len(profile.get(2, [])) > 16000:
        return 400, "exceeds the samples count limit"
    if profile[9][0] / 1e9 < now - server.oldest:
        return 400, "profile is outside of ingestion window"
    return (429, "push rate limit exceeded") if server.room < 0 else None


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
        status, text = refusal(self.server, self.server.requests[-1]["profile"]) or (200, "why?")
        status = self.server.answers.pop(0) if self.server.answers else status
        if status is None:
            self.server.ended.wait(60)
            return
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(hotloupe):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.answers, server.ended = [], [], threading.Event()
        # The sample recording is old, so the limit on age is off unless a test sets it.
        server.room, server.last, server.oldest = 0, 0, float("inf")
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


def push(hotloupe, server, file, **options):
    return hotloupe("push", file, "--url", server.url, "--service", "shop", "--retries", 0, **options)


def test_heap_profile_passes_the_servers_rules(hotloupe, server, program):
    server.oldest = 3600
    server.start()
    hotloupe("heap", "-o", "heap.loupe", program("heap.c", "gcc"), "mix", 1)
    push(hotloupe, server, "heap.loupe")
    (request,) = server.requests
    assert report_of(hotloupe, request)["total"] == hotloupe.json("report", "heap.loupe")["total"]
    assert hotloupe.json("report", "pushed", "--metric", "short_lived")["total"] > 0


@pytest.mark.parametrize("name_length", [5, 200])
def test_large_profile_arrives_whole_in_paced_parts(hotloupe, server, name_length):
    server.oldest = 3600
    server.start()
    stacks = [f"main;group{i % 100};f{i:0{name_length}} {i + 1}\n" for i in range(40000)]
    (hotloupe.folder / "large.folded").write_text("".join(stacks))
    push(hotloupe, server, "large.folded")
    assert sum(report_of(hotloupe, request)["total"] for request in server.requests) == 40000 * 40001 // 2
    times = {fields(gzip.decompress(request["profile"]))[9][0] for request in server.requests}
    assert len(times) == len(server.requests) >= 3


def test_age_limit_is_explained(hotloupe, server):
    server.oldest = 3600
    server.start()
    assert "older than an hour" in push(hotloupe, server, "sample", status=1).stderr
