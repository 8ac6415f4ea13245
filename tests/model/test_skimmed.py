"""Searches of a tree that is large enough to be held in blocks."""

import pytest

from refactor.model import skimmed
from refactor.model.search import Needles
from refactor.model.skimmed import Skimmed
from refactor.platforms import bulk_memory
from tests.support import plan_for

FILLER = {f"0/{n}.h": b"// " + b"." * 50_000 + b"\n" for n in range(60)}


def holding(texts):
    held = Skimmed()
    for path, text in texts.items():
        held.add(path, text)
    return held


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(skimmed, "_BLOCK_BYTES", 64)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("padding", range(15))
def test_exactly_the_files_without_a_needle_are_ruled_out(padding):
    dots = b"." * padding
    kinds = [b"ab", b"", dots + b"ab", b"b" + dots + b"a", b"ab" + dots, b"a", b"b", dots]
    texts = {f"{n}": kinds[n % len(kinds)] for n in range(200)}
    held = holding({"first": b"." * 64} | texts)
    assert {path: held.get(path) for path in texts} == texts
    assert held.lacking(Needles(["ab"]), 200) == {p for p in texts if b"ab" not in texts[p]}


@pytest.mark.usefixtures("small_blocks")
def test_a_file_past_the_room_is_neither_held_nor_ruled_out(monkeypatch):
    monkeypatch.setattr(skimmed, "_MOST_BYTES_HELD", 80)
    held = holding({"first": b"." * 64, "a": b"." * 16, "b": b"."})
    assert (held.get("b"), held.lacking(Needles(["ab"]), 3)) == (None, {"a"})


def test_a_collision_is_found_in_a_file_that_an_earlier_search_passed():
    files = FILLER | {"a.h": "#define PT_A 1\n", "z.h": "#define PD_A 2\n"}
    first = plan_for(files, rename="PT_A=PD_A").findings[0]
    assert first.message == "collision: PT_A and PD_A would both be named PD_A"


def test_a_later_rule_finds_what_an_earlier_one_wrote(project):
    steps = [("UNRELATED", "OTHER"), ("FIRST", "SECOND"), ("SECOND", "THIRD")]
    rules = "".join(
        f'[rules.{old.lower()}]\nkind = "rename"\nnames = {{ {old} = "{new}" }}\n'
        for old, new in steps
    )
    files = {"a.h": "#define UNRELATED 1\n#define FIRST 2\n", "z.cc": "int a = FIRST;\n"}
    project.write(FILLER | files | {"pdrefactor.toml": rules}).apply()
    assert project.read("z.cc") == "int a = THIRD;\n"


def test_a_block_that_the_system_refuses_counts_as_running_out_of_memory():
    with pytest.raises(MemoryError):
        bulk_memory(1 << 60)
