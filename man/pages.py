"""pages.py SECTIONS HOTLOUPE MANUAL_FOLDER PAGE...: writes the man pages from the program's own help."""

import os
import re
import subprocess
import sys
from pathlib import Path


def ask(program: str, *words: str) -> str:
    """Without the settings of whoever builds, and without a leak check, which needs ptrace."""
    environment = {
        **os.environ,
        "HOME": os.devnull,
        "XDG_CONFIG_HOME": os.devnull,
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    return subprocess.check_output([Path(program).resolve(), *words], text=True, env=environment)


def roff(text: str) -> str:
    for plain, escaped in (("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga")):
        text = text.replace(plain, escaped)
    return r"\&" + text


def item(term: str, meaning: str) -> list[str]:
    return [".TP", rf"\fB{roff(term)}\fR", roff(" ".join(meaning.split()))]


def block(help_text: str, title: str) -> str:
    return help_text.split(f"\n{title}:\n")[1].split("\n\n")[0]


def head(name: str, version: str, summary: str, usage: str) -> list[str]:
    title = f'.TH {name.upper()} 1 "" "{version}" "User Commands"'
    return [title, ".nh", ".ad l", ".SH NAME", rf"{name} \- {summary}", ".SH SYNOPSIS", roff(usage)]


def examples(help_text: str) -> list[str]:
    return [
        ".SH EXAMPLES",
        ".nf",
        *(roff(line[2:]) for line in block(help_text, "Examples").splitlines()),
        ".fi",
    ]


def command_page(program: str, version: str, command: str) -> list[str]:
    text = ask(program, command, "--help")
    usage, summary = text.splitlines()[:2]
    lines = [*head(f"hotloupe-{command}", version, summary[0].lower() + summary[1:-1], usage), ".SH OPTIONS"]
    for option in re.split(r"\n(?= {2,6}-)", block(text, "Options")):
        lines += item(*re.split(r"\s{2,}", option.strip(), maxsplit=1))
    return [*lines, *examples(text), ".SH SEE ALSO", ".BR hotloupe (1)"]


def main_page(program: str, version: str, sections: str) -> list[str]:
    text = ask(program, "--help")
    summary = text.splitlines()[0].removeprefix("hotloupe ").rstrip(".")
    lines = [*head("hotloupe", version, summary, "hotloupe COMMAND [OPTION...] [ARG...]"), ".SH COMMANDS"]
    for command, meaning in re.findall(r"(\w+) +(.*)", block(text, "Commands")):
        lines += item(f"hotloupe-{command}(1)", meaning)
    lines += [*examples(text), ".SH SETTINGS"]
    for setting, meaning in re.findall(r"(\S+) +# (.*)", ask(program, "config")):
        lines += item(setting, meaning)
    return [*lines, sections]


def main(sections: str, program: str, manual: str, *pages: str) -> None:
    version = ask(program, "--version").strip()
    for page in map(Path, pages):
        if command := page.stem.partition("-")[2]:
            lines = command_page(program, version, command)
        else:
            lines = main_page(
                program, version, Path(sections).read_text().replace("@MANUAL@", roff(manual)).strip()
            )
        page.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
