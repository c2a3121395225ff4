"""Makes a real .nettrace file small enough to be a seed. src/module/clr/nettrace.c describes the format.

Cutting the file short would not do: a block has up to 100 kB, and is read only if it is whole."""

import io
import struct
from collections import Counter

# The signature, and the object that describes the trace.
PREAMBLE_SIZE = 32 + 21 + 48 + 1
BEGIN_OBJECT = b"\x05"
EVENTS_OF_A_KIND = 3

# The fields of an event's header, in order, each with the flag that says it is there. A time always is.
FIELDS = {"kind": 1, "sequence": 2, "writer": 2, "processor": 2, "thread": 4, "stack": 8, "time": 0}
HAS_ACTIVITIES = (16, 32)
HAS_SIZE = 128


def read_number(stream):
    byte = stream.read(1)[0]
    return byte if byte < 128 else byte - 128 + (read_number(stream) << 7)


def write_number(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + write_number(number >> 7)


def thin_out_events(block, seen):
    """Keeps the first events of each kind. A header holds only what changed, so each is made whole."""
    stream = io.BytesIO(block)
    kept = stream.read(struct.unpack_from("<H", block)[0])
    header, size = dict.fromkeys(FIELDS, 0), 0
    while flags := stream.read(1):
        header |= {name: read_number(stream) for name, flag in FIELDS.items() if flags[0] & flag == flag}
        stream.read(sum(16 for flag in HAS_ACTIVITIES if flags[0] & flag))
        size = read_number(stream) if flags[0] & HAS_SIZE else size
        payload = stream.read(size)
        seen[header["kind"]] += 1
        if seen[header["kind"]] <= EVENTS_OF_A_KIND:
            kept += bytes([sum(set(FIELDS.values())) + HAS_SIZE])
            kept += b"".join(map(write_number, [*header.values(), size])) + payload
    return kept


def thin_out(trace):
    stream = io.BytesIO(trace)
    kept = stream.read(PREAMBLE_SIZE)
    seen = Counter()
    while (tag := stream.read(1)) == BEGIN_OBJECT:
        versions = stream.read(14)
        name = stream.read(struct.unpack_from("<I", versions, 10)[0] + 1)
        (size,) = struct.unpack("<I", stream.read(4))
        stream.read(-stream.tell() % 4)
        block, end = stream.read(size), stream.read(1)
        if name.startswith(b"EventBlock"):
            block = thin_out_events(block, seen)
            if len(block) == struct.unpack_from("<H", block)[0]:
                continue
        kept += tag + versions + name + struct.pack("<I", len(block))
        kept += bytes(-len(kept) % 4) + block + end
    return kept + tag
