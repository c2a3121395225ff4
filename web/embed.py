"""embed.py OUT.c NAME=FILE,FILE... : makes a C string of each list of files.

The scripts are modules, so that they can be checked one by one. They are joined into one, in the order given,
without their imports and exports; so no two may use one name at their top level.
"""

import re
import sys
from pathlib import Path


def main(output: Path, assets: list[str]) -> None:
    lines = ['#include "ui/assets.h"']
    for asset in assets:
        name, files = asset.split("=")
        text = "".join(
            (Path(__file__).parent / file).read_text(encoding="utf-8") for file in files.split(",")
        )
        text = re.sub(r"^import [^;]*;\n|^export ", "", text, flags=re.M)
        escaped = "".join(f"\\{byte:03o}" for byte in text.encode())
        lines.append(f'const char hl_asset_{name}[] = "{escaped}";')
    output.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
