"""Generated projects with bridges, private macros and build definitions."""

import random

import pytest

from refactor import Severity
from tests.support import Project, plan_for, succeed

# Lines for the Makefile, the header and a source file. {0} is an old name, and {1} its new one.
PIECES = [
    ("-D{0}={2}", "", ""),
    ("-D{1}={2}", "", ""),
    ("", "#define {0} {2}", ""),
    ("", "#define {1} {2}", ""),
    ("", "#ifndef {0}\n#define {0} {2}\n#endif", ""),
    ("", "#if defined({0}) && !defined({1})\n#define {1} {0}\n#endif", ""),
    ("", "#ifdef {0}\n#define {1} 1\n#endif", ""),
    ("", "#define {0} {1}", ""),
    ("", "", "#define {0} {2}"),
    ("", "", "#define {1} {2}"),
    ("", "", "#undef {0}"),
]
USES = [
    "#ifdef {0}\nold\n#endif",
    "#if {0} > 1\nlarge\n#endif",
    "value {0}",
    "#ifdef {1}\nnew\n#endif",
]


def generate(seed):
    chance, flags, header, sources = random.Random(seed), [], [], {"a.c": [], "b.c": []}
    for names in (("PT_A", "PD_A"), ("PT_B", "PD_B"))[: chance.randint(1, 2)]:
        for piece in chance.sample(PIECES, chance.randint(1, 2)):
            targets = (flags, header, chance.choice(list(sources.values())))
            for lines, line in zip(targets, piece, strict=True):
                lines.append(line.format(*names, chance.randint(1, 3)))
        for lines in sources.values():
            lines.append(chance.choices(USES, [3, 3, 3, 1])[0].format(*names))
    files = {"Makefile": "CFLAGS = " + " ".join(flags), "lib.h": "\n".join([*header, ""])}
    for path, lines in sources.items():
        files[path] = '#include "lib.h"\n' * (chance.random() < 0.8) + "\n".join([*lines, ""])
    return files


def tokens(project):
    flags = project.read("Makefile").split()[2:]
    text = succeed(["gcc", "-E", "-P", "-w", *flags, "a.c", "b.c"], project.root).out
    return text.split()


@pytest.mark.slow
def test_a_rename_with_no_finding_keeps_every_token(tmp_path):
    project, quiet = Project(tmp_path), 0
    for seed in range(600):
        plan = plan_for(files := generate(seed), rename=["PT_*=PD_*"])
        if plan.changed and not plan.having(Severity.ERROR) + plan.having(Severity.WARNING):
            before = tokens(project.write(files))
            if any("_" in token for token in before):
                continue  # an undefined name would not have compiled
            project.write({path: draft.current for path, draft in plan.changed.items()})
            assert tokens(project) == before, (seed, files)
            quiet += 1
    assert quiet > 60
