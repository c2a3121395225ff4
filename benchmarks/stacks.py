"""Made-up call stacks, for inputs of any size."""

import random


def distinct_stacks(count: int) -> list[str]:
    """Each stack branches off an earlier one, as in a real program. They average 25 frames."""
    generator = random.Random(1)
    stacks = [["main"]]
    for _ in range(count):
        stem = generator.choice(stacks)[:36]
        names = (generator.randrange(5000) for _ in range(generator.randint(1, 4)))
        stacks.append(stem + [f"crate{name % 40}::module{name % 300}::function_{name}" for name in names])
    return [";".join(stack) for stack in stacks[1:]]


def folded(count: int) -> str:
    """Sorted, as the tools that fold stacks write them."""
    return "".join(f"{stack} {1 + len(stack) % 9}\n" for stack in sorted(set(distinct_stacks(count))))
