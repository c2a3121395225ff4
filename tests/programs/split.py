"""heavy does three times the work of light. Prints heavy's true share of the CPU time, and the process id."""

import os
import time


def heavy(x):
    for _ in range(300000):
        x = x * 5 % 1009
    return x


def light(x):
    for _ in range(100000):
        x = x * 5 % 1009
    return x


def main():
    spent = {heavy: 0.0, light: 0.0}
    while sum(spent.values()) < 1.5:
        for step in spent:
            start = time.thread_time()
            step(1)
            spent[step] += time.thread_time() - start
    print(100 * spent[heavy] / sum(spent.values()), os.getpid())


main()
