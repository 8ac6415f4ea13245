"""A run with no finding never changes a token that it should not, says the real preprocessor."""

import os
from collections import Counter
from itertools import pairwise

import pytest

from refactor import Severity
from tests.programs import Generator, preprocessed
from tests.support import Project, plan_for

SEEDS = range(int(os.environ.get("SEEDS", 250)))


def inline(generator, files, name):
    """A statement that expands to nothing goes with its `;`."""
    return (
        {"inline": name},
        files,
        lambda t: [b for a, b in pairwise([";", *t]) if (a, b) != (";", ";")],
    )


def replace(generator, files, name):
    """It must give what the project gives with TEXT as the definition."""
    head, _, text = generator.definition(name).removeprefix("#define ").strip().partition(" ")
    line = f"#define {head} {text}\n"

    def redefined(source):
        is_own = lambda old: old.startswith((f"#define {name} ", f"#define {name}("))  # noqa: E731
        return "".join(line if is_own(old) else old for old in source.splitlines(True))

    def loosely(tokens):
        return [token for token in tokens if token not in ("(", ")", ";")]

    return {"replace": f"{head}={text}"}, {path: redefined(files[path]) for path in files}, loosely


def rename(generator, files, name):
    return {"rename": f"{name}=Z9"}, files, lambda tokens: [t.replace("Z9", name) for t in tokens]


def tokens(project, files):
    return preprocessed(project.write(files).root, "a.c", "b.c")


@pytest.mark.parametrize(("change", "most_refused"), [(inline, 0.3), (replace, 0.5), (rename, 0.1)])
@pytest.mark.slow
def test_a_quiet_run_keeps_every_token(need, tmp_path, change, most_refused):
    need("gcc")
    project, outcomes = Project(tmp_path), Counter()
    for seed in SEEDS:
        generator = Generator(seed)
        files, name = generator.project(), generator.chance.choice(list(generator.parameters))
        options, meant, compared = change(generator, files, name)
        if tokens(project, files) is None or (expected := tokens(project, meant)) is None:
            continue
        plan = plan_for(files, **options)
        if plan.having(Severity.ERROR):
            outcomes["refused"] += 1
        elif plan.having(Severity.WARNING):
            outcomes["warned"] += 1
        else:
            outcomes["quiet"] += 1
            result = tokens(project, files | {p: d.current for p, d in plan.changed.items()})
            assert result is not None, (seed, options, files)
            assert compared(result) == compared(expected), (seed, options, files)
    print(change.__name__, dict(outcomes))
    assert outcomes["refused"] < most_refused * outcomes.total()
    assert outcomes["quiet"] > len(SEEDS) / 5
