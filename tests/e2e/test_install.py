"""What is installed: man pages, completions, licences, and the Debian package."""

import os
import re
import select
import subprocess
import termios
import time

import pytest

from support import BUILD, ROOT, commands, need, output


@pytest.fixture
def share(installed):
    return installed.parents[1] / "share"


def test_each_command_has_a_man_page_with_all_its_options(hotloupe, share):
    def page(name):
        need("man")
        command = ["man", "--warnings", "-l", share / f"man/man1/{name}.1"]
        result = subprocess.run(
            command, capture_output=True, text=True, env={**os.environ, "MANWIDTH": "200"}
        )
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    overview = page("hotloupe")
    assert "store.keep=20" in overview and (share / "doc/hotloupe/docs/tutorial.md").exists()
    for command in commands(hotloupe):
        options = set(re.findall(r"--[a-z-]+", hotloupe(command, "--help").stdout))
        assert options == set(re.findall(r"--[a-z-]+", page(f"hotloupe-{command}")))
        assert f"hotloupe-{command}(1)" in overview


COMPLETIONS = {
    "hotloupe ann": "hotloupe annotate",
    "hotloupe report --fra": "hotloupe report --frames",
    "hotloupe report --frames ph": "hotloupe report --frames physical",
    "hotloupe asm --syntax=a": "hotloupe asm --syntax=att",
    "hotloupe config store.": "hotloupe config store.keep",
    "hotloupe report rare": "hotloupe report rare.loupe",
    "hotloupe cpu -F 99 --dura": "hotloupe cpu -F 99 --duration",
    "hotloupe cpu ./program --dura": "hotloupe cpu ./program --dura",
}

# Each starts the shell with our script, and with Ctrl-T set to note the line and clear it.
SHELLS = {
    "bash": (
        "bash --norc -i",
        "source {}/bash-completion/completions/hotloupe; "
        """bind -x '"\\C-t": echo "$READLINE_LINE" >>lines; READLINE_LINE='""",
    ),
    "zsh": (
        "zsh -f -i",
        "fpath+=({}/zsh/site-functions); autoload compinit; compinit -uD; "
        "note() {{ print -r -- $BUFFER >>lines; BUFFER= }}; zle -N note; bindkey -e '^T' note",
    ),
    "fish": (
        "fish --no-config -i",
        "set fish_complete_path {}/fish/vendor_completions.d; set fish_autosuggestion_enabled 0; "
        "bind \\t complete; bind \\ct 'commandline >>lines; commandline \"\"'",
    ),
}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(hotloupe, folder, share, shell):
    need(shell)
    (folder / "rare.loupe").touch()
    (folder / "lines").touch()
    (folder / "lines").chmod(0o666)
    start, setup = SHELLS[shell]
    terminal, its_end = os.openpty()
    path = f"{hotloupe.program.parent}:{os.environ['PATH']}"
    options = hotloupe.options({"PATH": path, "TERM": "vt100"}, stdin=its_end, stdout=its_end, stderr=its_end)
    process = subprocess.Popen(["setsid", "--ctty", *start.split()], **options)
    screen = b""

    def press(keys, is_done):
        nonlocal screen
        os.write(terminal, keys.encode())
        deadline = time.monotonic() + 60
        while not is_done():
            assert time.monotonic() < deadline, screen
            screen += os.read(terminal, 65536) if select.select([terminal], [], [], 0.01)[0] else b""

    def lines():
        return [line.strip() for line in (folder / "lines").read_text().splitlines()]

    def is_editing():
        """Until then the terminal itself would take the keys."""
        return not termios.tcgetattr(its_end)[3] & termios.ICANON

    try:
        press("", is_editing)
        press(f"{setup.format(share)}; touch ready\n", lambda: (folder / "ready").exists() and is_editing())
        for count, typed in enumerate(COMPLETIONS, 1):
            press(f"{typed}\t\x14", lambda count=count: len(lines()) == count and is_editing())
    finally:
        process.kill()
        process.wait()
        os.close(terminal)
        os.close(its_end)
    assert lines() == list(COMPLETIONS.values())


def needed(binary):
    return set(re.findall(r"NEEDED.*\[(.*)\]", output("readelf", "-d", binary)))


def test_each_library_that_we_link_has_its_licence_stated(installed, share):
    stated = (share / "doc/hotloupe/docs/licences.md").read_text()
    for library in {name.split(".so")[0] for name in needed(installed)} - {"libasan", "libubsan"}:
        assert f"`{library}`" in stated


@pytest.mark.slow
def test_the_package_works_and_depends_on_each_library(hotloupe, folder):
    need("dpkg-shlibdeps")
    package = output(ROOT / "tools/package.sh", BUILD, folder).strip()
    output("dpkg-deb", "-x", package, folder / "root")
    hotloupe.program = next(folder.glob("root/**/bin/hotloupe"))
    depends = re.findall(r"(?:^|, )([^ ,\n]+)", output("dpkg-deb", "-f", package, "Depends"))
    provided = {os.path.basename(path) for path in output("dpkg-query", "-L", *depends).splitlines()}
    assert needed(hotloupe.program) <= provided
    assert hotloupe.record("ls", command="heap")["heap"]["allocations"] > 0
