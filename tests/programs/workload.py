"""A second or so of ordinary work for CPython, for each unit asked for."""

import json
import re
import sys


def fib(n):
    return n if n < 2 else fib(n - 1) + fib(n - 2)


for _ in range(int(sys.argv[1]) if len(sys.argv) > 1 else 1):
    fib(32)
    records = [{"id": i, "name": f"item {i}", "tags": [i % 7, i % 11]} for i in range(100_000)]
    text = json.dumps(records)
    words = sorted(re.findall(r"\w+", text))
    print(len(json.loads(text)), len(words))
