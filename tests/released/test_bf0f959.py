"""Files of release bf0f959. One run with --save wrote these settings, aliases and this journal."""

from pathlib import Path

STORED = Path(__file__).with_name("bf0f959")
BEFORE = {
    "to.h": b"#pragma once\ntemplate <class T> T To(double);\n",
    "lib.h": b"#pragma once\n#ifndef OLD_LANES\n#define OLD_LANES 4\n#endif\nint Twice(int);\n",
    "a.cc": b'#include "lib.h"\r\nint a = static_cast<int>(OLD_LANES);\r\n'
    b"#if V >= 2\r\nint b;\r\n#endif\r\n#if OS_A\r\nint c;\r\n#endif\r\n",
}
AFTER = BEFORE | {
    "pdrefactor.toml": (STORED / "settings.toml").read_bytes(),
    "lib.h": (STORED / "lib.h").read_bytes(),
    "a.cc": b'#include "lib.h"\r\n#include "to.h"\r\nint a = To<int>(NEW_LANES);\r\nint b;\r\n'
    b"#ifdef OS_A\r\nint c;\r\n#endif\r\n",
}


def test_its_settings_mend_a_straggler_and_spare_its_aliases(project):
    straggler = '#include "lib.h"\n#if OS_B\nint d = static_cast<int>(OLD_LANES);\n#endif\n'
    mended = b'#include "lib.h"\n#ifdef OS_B\nint d = To<int>(NEW_LANES);\n#endif\n'
    project.write({**AFTER, "new.cc": straggler}).apply()
    assert project.files() == AFTER | {"new.cc": mended}


def test_its_journal_is_undone(project):
    project.write({**AFTER, ".pdrefactor/last.zip": (STORED / "last.zip").read_bytes()})
    assert (project.run("undo").status, project.files()) == (0, BEFORE)
