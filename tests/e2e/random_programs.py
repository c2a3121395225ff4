"""Makes C++ programs from a seed, with switches, exceptions, tail calls, loops and inlined helpers.

A program prints its result, and how often each function was called, as lines of a name and a number. It has
no undefined or unspecified behaviour, so every build of it prints the same.
"""

import random

FUNCTIONS = 40
ROUNDS = 300
# No call of a function may cause more calls than this, which bounds a program's running time.
MOST_CALLS = 400
KINDS = {
    "real": "__attribute__((noinline)) static",
    "inlined": "__attribute__((always_inline)) static inline",
    "plain": "static",
}

PRELUDE = f"""#include <cstdio>
typedef unsigned long Word;
static volatile Word calls[{FUNCTIONS}], noted;
struct Small {{ Word value; }};
struct Large {{ Word value, more[4]; }};
struct Guard {{ Word value; ~Guard() {{ noted = noted * 3 + value; }} }};
"""


class Generator:
    """A function calls only those written before it. So none recurses, and every call in the source is one in
    the machine code or an inlined copy."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.names = []
        self.most_calls = {}
        self.sizes = {}
        # Of the function being written: the calls that it may still cause, and the code inlined into it.
        self.calls_left = self.inlined_size = 0

    def constant(self):
        return self.random.getrandbits(self.random.choice([4, 16, 31])) | 1

    def bits(self, count):
        return f"(x >> {self.random.randrange(24)} & {2**count - 1})"

    def condition(self, rarity=1):
        test = f"{self.bits(rarity)} == 0"
        return f"__builtin_expect({test}, 0)" if self.random.random() < 0.25 else test

    def callee(self, trips):
        """Gives the name of a function that is cheap enough to call so often, and to inline, or None."""
        cheap = [
            name
            for name in self.names
            if trips * self.most_calls[name] <= self.calls_left
            and self.inlined_size + self.sizes[name] < 3000
        ]
        if not cheap:
            return None
        name = self.random.choice(cheap[-12:])
        self.calls_left -= trips * self.most_calls[name]
        self.inlined_size += self.sizes[name]
        return name

    def call_expression(self, trips):
        first = self.callee(trips)
        if not first:
            return f"x * {self.constant()}"
        if self.random.random() < 0.2 and (second := self.callee(trips)):
            table = f"static Word (*const table[])(Word) = {{{first}, {second}}};"
            return f"({{ {table} table[{self.bits(1)}]; }})(x)"
        return f"{first}(x + {self.constant()})"

    def arithmetic(self, depth, trips):
        return self.random.choice(
            [
                f"x = (x ^ x >> 17) * {self.constant()};",
                f"x += {self.constant()};",
                f"x ^= x << {self.random.randrange(1, 20)};",
                f"x += {self.bits(8)} < 100 ? {self.constant()} : x >> 9;",
                "noted = noted + x;",
            ]
        )

    def call(self, depth, trips):
        return f"x ^= {self.call_expression(trips)} >> 1;"

    def call_among_floats(self, depth, trips):
        """A value stays in a vector register across the call, if the compiler knows the callee."""
        keep = f"double kept = {self.bits(10)} * 0.25;"
        return f"{{ {keep} {self.call(depth, trips)} x += (Word)(kept * {self.bits(6)}); }}"

    def tail_call(self, depth, trips):
        return f"if ({self.condition(2)}) return {self.call_expression(1)};"

    def early_return(self, depth, trips):
        return f"if ({self.condition(3)}) return x + {self.constant()};"

    def throw(self, depth, trips):
        return f"if ({self.condition(5)}) throw {self.random.choice(['Small{x}', 'Large{x, {}}'])};"

    def branch(self, depth, trips):
        return f"if ({self.condition()}) {self.block(depth, trips)} else {self.block(depth, trips)}"

    def switch(self, depth, trips):
        cases = [
            f"case {value}: {self.statement(depth + 2, trips)} {'break;' * (self.random.random() < 0.8)}"
            for value in sorted(self.random.sample(range(8), self.random.randint(6, 8)))
        ]
        return "\n".join([f"switch {self.bits(3)} {{", *cases, "}"])

    def loop(self, depth, trips):
        leave = self.random.choice(["", "break", "continue"])
        body = f"x += n; if ({self.condition(2)}) {{ {leave}; }} {self.block(depth, 4 * trips)}"
        return self.random.choice(
            [
                f"for (Word n = {self.bits(2)}; n > 0; n--) {{ {body} }}",
                f"for (Word n = 0; n < 3; n++) {{ {body} }}",
                f"{{ Word n = {self.bits(2)}; do {{ {body} }} while (n--); }}",
            ]
        )

    def catch(self, depth, trips):
        handler = self.random.choice(
            [
                f"(const Small &thrown) {{ x = thrown.value + 1; {self.call(depth, trips)} }}",
                "(const Large &thrown) { return thrown.value; }",
                "(...) { noted = noted + 1; throw; }",
                f"(...) {{ x += {self.constant()}; }}",
            ]
        )
        return f"try {{ {self.call(depth, trips)} {self.block(depth, trips)} }} catch {handler}"

    def guard(self, depth, trips):
        return f"{{ Guard guard{{x}}; {self.call(depth, trips)} {self.block(depth, trips)} }}"

    def statement(self, depth, trips):
        """`trips` is how often the enclosing loops may run it."""
        simple = [self.arithmetic, self.call] * 2
        simple += [self.call_among_floats, self.tail_call, self.early_return, self.throw]
        compound = [self.branch, self.switch, self.loop] * 2 + [self.catch, self.guard]
        is_compound = self.random.random() < 0.6 - 0.25 * depth
        return self.random.choice(compound if is_compound else simple)(depth, trips)

    def block(self, depth, trips):
        statements = [self.statement(depth + 1, trips) for _ in range(self.random.randint(1, 2))]
        return "\n".join(["{", *statements, "}"])

    def function(self, number):
        kind = self.random.choice(list(KINDS))
        name = f"{kind}_{number}"
        self.calls_left, self.inlined_size = MOST_CALLS, 0
        statements = [self.statement(0, 1) for _ in range(self.random.randint(0, 3))]
        result = self.call_expression(1) if self.random.random() < 0.4 else f"x * {self.constant()} + 1"
        head = f"{KINDS[kind]} Word {name}(Word x)\n{{\ncalls[{number}] = calls[{number}] + 1;"
        text = "\n".join([head, *statements, f"return {result};", "}"])
        self.names.append(name)
        self.most_calls[name] = 1 + MOST_CALLS - self.calls_left
        self.sizes[name] = 0 if kind == "real" else len(text) + self.inlined_size
        return text

    def main(self):
        lines = ["int main()\n{\nWord x = 1;", f"for (int round = 0; round < {ROUNDS}; round++) {{"]
        for name in self.names[FUNCTIONS // 2 :]:
            lines.append("x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + round;")
            lines.append(f"try {{ x += {name}(x); }} catch (...) {{ x++; }}")
        lines.append('}\nstd::printf("result %lu\\n", x ^ noted);')
        lines += [f'std::printf("{name} %lu\\n", calls[{i}]);' for i, name in enumerate(self.names)]
        return "\n".join([*lines, "}\n"])


def generate(seed):
    generator = Generator(seed)
    return "\n".join([PRELUDE, *map(generator.function, range(FUNCTIONS)), generator.main()])
