"""With every possible probe placed, real programs do what they do alone, and few functions are left out."""

import re

import pytest

from support import DEV_CACHE, ROOT, need, output
from traces import short_name, trace

pytestmark = pytest.mark.slow

SQL = """
create table item(id integer primary key, name text unique, price real, tags text);
with recursive n(i) as (values(1) union all select i + 1 from n where i < 3000)
insert into item
    select i, printf('item %05d', i * 7919 % 10007), i % 97 / 7.0, json_array(i % 5, i % 11) from n;
create index by_price on item(price desc, name);
create table log(what);
create trigger logged after update on item begin insert into log values (old.name || ' ' || new.price); end;
begin; update item set price = price * 1.1 where name like '%77%';
savepoint a; delete from item; rollback to a; commit;
insert into item(name) values ('item 07919') on conflict(name) do update set price = -1;
.mode box
select value, count(*), round(avg(price), 6), max(name) from item, json_each(tags) group by 1 order by 2, 1;
select name, rank() over w, sum(price) over w from item window w as (order by price, id) limit 20 offset 500;
.mode json
select a.id, b.id, date('2020-01-01', a.id || ' days') from item a join item b on b.id = a.id * a.id limit 30;
create virtual table words using fts5(text);
insert into words select what from log;
select highlight(words, 0, '[', ']') from words where words match '077*' order by rank, rowid limit 10;
vacuum;
pragma integrity_check;
.dump log
.sha3sum
"""
PYTHON_TESTS = ["exception_variations", "generators", "contextlib", "string"]


def functions_with_symbols(*binaries):
    lines = output("nm", "--demangle", "--defined-only", *binaries).splitlines()
    symbols = [line.split(maxsplit=2) for line in lines if re.match(r"\w+ [tTW] ", line)]
    return {short_name(name).split(".")[0] for _, _, name in symbols}


def trace_all(hotloupe, *command, libraries=(), at_least, **options):
    """`at_least` is well below the number of functions that the program has symbols for."""
    traced = trace(hotloupe, "--all", *command, **options)
    symbols = functions_with_symbols(command[0], *libraries)
    rows = traced.report["untraced"]
    refused = symbols & {
        short_name(row["name"]) for row in rows if not row["reason"].startswith("it was inlined")
    }
    assert traced.report["trace"]["traced_functions"] > len(symbols) >= at_least
    assert len(refused) <= 0.05 * len(symbols), refused
    return traced


def test_ripgrep(hotloupe):
    hotloupe.as_self = True
    pattern = r"\bhl_\w+_(new|free)\(|é"
    command = [DEV_CACHE / "bin/rg", "--no-config", "-j4", "-ni", pattern, ROOT / "src/module"]
    alone = output(*command)
    traced = trace_all(hotloupe, *command, at_least=800)
    assert sorted(traced.stdout.splitlines()) == sorted(alone.splitlines()) != []
    assert len(traced.report["functions"]) > 300


def test_sqlites_shell(hotloupe):
    hotloupe.as_self = True
    command = [DEV_CACHE / "sqlite/bin/sqlite3", "-bail", "-init", "/dev/null", ":memory:"]
    alone = output(*command, input=SQL)
    traced = trace_all(
        hotloupe, *command, libraries=[DEV_CACHE / "sqlite/lib/libsqlite3.so"], at_least=2000, input=SQL
    )
    assert traced.stdout == alone != ""
    assert traced["sqlite3_step"]["calls"] > 100


@pytest.mark.parametrize(
    "build, at_least",
    [("clang++ -std=c++17", 30), ("g++ -O3 -static-libstdc++ -static-libgcc", 500)],
)
def test_a_cxx_program_that_throws(hotloupe, program, build, at_least):
    """In the last build, the unwinder itself has probes."""
    binary = program("throws.cpp", *build.split())
    alone = output(binary)
    traced = trace_all(hotloupe, binary, at_least=at_least)
    assert traced.stdout == alone and len(alone.splitlines()) == 600
    traced.assert_calls(attempt=600)


def test_cpythons_own_tests(hotloupe, folder):
    need("/usr/lib/python3.11/test/test_string.py")
    modules = [f"test.test_{name}" for name in PYTHON_TESTS]
    # One of these tests needs Ctrl-C, which a job in the background is started without.
    script = (
        "import signal, sys, unittest; signal.signal(signal.SIGINT, signal.default_int_handler); "
        "unittest.main(None, testRunner=unittest.TextTestRunner(sys.stdout, True, 2))"
    )
    command = ["/usr/bin/python3.11d", "-I", "-c", script, *modules]
    alone = output(*command, **hotloupe.options())
    traced = trace_all(hotloupe, *command, at_least=4000)
    untimed = [re.sub(r"(Ran \d+ tests) in .*", r"\1", text) for text in (traced.stdout, alone)]
    assert untimed[0] == untimed[1] and alone.count("... ok") > 150
    assert traced["PyObject_GetAttr"]["calls"] > 10_000
