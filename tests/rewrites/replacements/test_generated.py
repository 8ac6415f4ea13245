"""Each generated program is compiled and run before and after its replacement."""

import os
import re
from collections import Counter

import pytest

from refactor.plan import Severity
from tests.rewrites.replacements.programs import KINDS, PRELUDE, generate
from tests.support import execute, needs_posix, plan_for, seeds

BATCH = 100
MACROS = ("OLD", "NEW", "SAME", "WRAP", "STEP", "sum", "HALF", "TRIPLE", "TWICE", "ONCE")


def outputs(folder, sources):
    """Build the programs as one, and give what each of those that build prints."""
    lines, calls = ["#include <initializer_list>", PRELUDE], []
    for seed, source in sources.items():
        lines += f'#line 1 "seed{seed}"\nnamespace n{seed} {{', source, "}"
        lines += (f"#undef {name}" for name in MACROS)
        calls.append(f"show({seed}, n{seed}::run);")
    lines.append(
        "void show(int seed, V (*run)()) { trace = 0; for (V& c : counters) c = 1; U u = run().u;"
        ' printf("%d %lu %lu", seed, u, trace); for (V c : counters) printf(" %lu", c.u);'
        f' printf("\\n"); }}\nint main() {{ {" ".join(calls)} }}\n'
    )
    (folder / "all.cc").write_text("\n".join(lines))
    build = execute(["g++", "-std=c++20", "-w", "all.cc", "-o", "all"], folder)
    if build.status:
        faulty = set(map(int, re.findall(r"(?m)^seed(\d+):\d+:\d+: error", build.err)))
        assert faulty, build.err[:3000]
        return outputs(folder, {s: text for s, text in sources.items() if s not in faulty})
    return {int(line.split()[0]): line for line in execute(["./all"], folder).out.splitlines()}


@needs_posix
@pytest.mark.parametrize("batch", seeds(int(os.environ.get("REPLACEMENT_BATCHES", "4")), quick=2))
def test_no_replacement_changes_what_a_program_does(tmp_path, need, batch):
    need("g++")
    programs = {seed: generate(seed) for seed in range(batch * BATCH, (batch + 1) * BATCH)}
    before, after, tally = {}, {}, Counter()
    for seed, (outside, source, options) in programs.items():
        types = "struct V;\nstruct Wide;\ntemplate <long N> struct Number;\n"
        files = {"a.cc": f"{source}\n", "types.h": types}
        plan = plan_for(files, **options, no_format=True)
        is_refused = bool(plan.having(Severity.ERROR))
        has_left = is_refused or any("left" in f.message for f in plan.having(Severity.WARNING))
        tally[KINDS[seed % 3], "left" if has_left else "done"] += 1
        if not is_refused and plan.changed:
            before[seed] = f"{outside}\n{source}"
            after[seed] = f"{outside}\n{plan.changed['a.cc'].current.decode()}"
    print(dict(tally))
    was, now = outputs(tmp_path, before), outputs(tmp_path, after)
    wrong = [f"{programs[s].options}\n{before[s]}\n{after[s]}" for s in was if was[s] != now.get(s)]
    assert not wrong, "\n\n".join(wrong[:3])
    assert len(was) > BATCH / 2  # leaving all would be no way to pass
