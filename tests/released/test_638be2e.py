"""Files of release 638be2e. One run with --save wrote these settings, aliases and this journal."""

from pathlib import Path

STORED = Path(__file__).with_name("638be2e")
BEFORE = {
    "lib.h": b"#define OLD_A 1\r\n#define GONE(x) (x)\r\nint a = GONE(OLD_A);\r\n"
    b"#ifdef NPU\r\nint b;\r\n#endif\r\n"
}
INCLUDE = b'#if __has_include("compat.h")\r\n#include "compat.h"\r\n#endif\r\n'
AFTER = {
    "pdrefactor.toml": (STORED / "settings.toml").read_bytes(),
    "compat.h": (STORED / "compat.h").read_bytes(),
    "lib.h": INCLUDE + b"#define NEW_A 1\r\n" + INCLUDE + b"int a = (NEW_A);\r\n",
}


def test_its_settings_mend_a_straggler_and_spare_its_aliases(project):
    straggler = "#if FAST && !NPU\nint c = MAX(OLD_A, 2);\n#endif\n"
    project.write({**AFTER, "new.cc": straggler}).apply()
    assert project.files() == AFTER | {"new.cc": b"int c = std::max(NEW_A, 2);\n"}


def test_its_journal_is_undone(project):
    project.write({**AFTER, ".pdrefactor/last.zip": (STORED / "last.zip").read_bytes()})
    assert (project.run("undo").status, project.files()) == (0, BEFORE)
