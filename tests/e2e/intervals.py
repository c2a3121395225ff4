"""Reads the intervals of a recording by docs/recording-format.md, to show what a recorder stored before any
view has summed or classified it."""

import sqlite3
import struct
import subprocess
from contextlib import closing
from dataclasses import dataclass

from support import need

STATES = ["unknown", "running", "ready", "waiting"]
REASONS = ["other", "sleep", "lock", "condition", "io", "poll", "thread", "child", "scheduler", "futex"]


@dataclass
class Interval:
    stack: list  # the names of functions, outermost first
    pid: int
    tid: int
    thread_name: str
    time: int
    duration: int
    state: str
    reason: str
    object: str | None
    holder: int
    is_output: bool
    wall: float
    cpu: float
    waiting: float


class Blob:
    def __init__(self, compressed):
        self.data = subprocess.run(["zstd", "-d"], input=compressed, capture_output=True, check=True).stdout
        self.at = 0
        self.strings = []
        self.functions = []

    def has_more(self):
        return self.at < len(self.data)

    def number(self):
        value = shift = 0
        while True:
            byte = self.data[self.at]
            self.at += 1
            value |= (byte & 0x7F) << shift
            shift += 7
            if byte < 0x80:
                return value

    def signed(self):
        number = self.number()
        return -(number + 1) // 2 if number % 2 else number // 2

    def id(self):
        number = self.number()
        return number - 1 if number else None

    def value(self):
        if number := self.number():
            return number - 1
        self.at += 8
        return struct.unpack_from("<d", self.data, self.at - 8)[0]

    def string(self):
        index = self.id()
        if index == len(self.strings):
            end = self.data.index(0, self.at)
            self.strings.append(self.data[self.at : end].decode())
            self.at = end + 1
        return None if index is None else self.strings[index]

    def function_name(self):
        index = self.id()
        if index == len(self.functions):
            self.functions.append(self.string())
            for read in [self.string] * 3 + [self.number] * 4:
                read()
        return self.functions[index]


class Recording:
    def __init__(self, path):
        need("zstd")
        self.intervals = []
        self.locations = []
        self.stacks = []
        self.waits = [("other", None, 0, False)]
        with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as file:
            self.run = dict(file.execute("SELECT key, value FROM run"))
            self.warnings = {kind for (kind,) in file.execute("SELECT kind FROM warnings")}
            self.metrics = [name for (name,) in file.execute("SELECT name FROM metrics ORDER BY id")]
            self.threads = file.execute("SELECT pid, tid, name FROM threads ORDER BY id").fetchall()
            blocks = file.execute("SELECT kind, data FROM blocks ORDER BY id").fetchall()
        for kind, data in blocks:
            blob = Blob(data)
            while blob.has_more():
                getattr(self, f"read_{kind}")(blob)

    def read_locations(self, blob):
        blob.id(), blob.number()
        frames = [(blob.function_name(), blob.string(), blob.number()) for _ in range(blob.number())]
        self.locations.append([name for name, _, _ in reversed(frames)])

    def read_stacks(self, blob):
        distance = blob.id()
        callers = [] if distance is None else self.stacks[-1 - distance]
        self.stacks.append(callers + self.locations[blob.id()])

    def read_waits(self, blob):
        self.waits.append((REASONS[blob.number()], blob.string(), blob.number(), bool(blob.number())))

    def read_samples(self, blob):
        count = blob.number()
        readers = [blob.id, blob.id, blob.signed] + [blob.value] * 3 + [blob.number] * 3
        columns = [[read() for _ in range(count)] for read in readers]
        time = 0
        for stack, thread, step, *values, duration, state, wait in zip(*columns, strict=True):
            time += step
            where = (self.stacks[stack], *self.threads[thread])
            self.intervals.append(Interval(*where, time, duration, STATES[state], *self.waits[wait], *values))

    def under(self, function):
        """The intervals that have the function on their stack, whatever its scope."""
        return [one for one in self.intervals if function in (name.split("::")[-1] for name in one.stack)]


def total(intervals, metric="wall", **wanted):
    """Sums a metric over the intervals whose fields have the wanted values."""
    chosen = (one for one in intervals if all(getattr(one, key) == value for key, value in wanted.items()))
    return sum(getattr(one, metric) for one in chosen)
