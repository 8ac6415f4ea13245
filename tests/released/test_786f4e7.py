"""Files of release 786f4e7. It read this settings file and rule file, and wrote this journal."""

from pathlib import Path

from tests.support import needs_posix

STORED = Path(__file__).with_name("786f4e7")
BEFORE = {
    "pdrefactor.toml": (STORED / "settings.toml").read_bytes(),
    "rules.toml": (STORED / "rules.toml").read_bytes(),
    "lib.cc": b"#define OWN_OLD ONE\r\nint one = OWN_OLD;\r\n",
    "main.cc": b"#define AT_ZERO 0  // AT_ZERO\n#define LIB_ZERO 1\n"
    b"int main() { return AT_ZERO; }\n",
    "vendor/a.h": b"AT_ZERO\n",
}
AFTER = BEFORE | {
    "lib.cc": b"#define OWN_NEW ONE\r\nint one = OWN_NEW;\r\n",
    "main.cc": b"#define LIB_ZERO 0  // AT_ZERO\n#define LIB_OTHER 1\n"
    b"int main() { return LIB_ZERO; }\n",
}


@needs_posix
def test_its_settings_and_rules_give_the_same_result(project):
    run = project.write(BEFORE).run("apply", "--verify")
    assert (run.status, project.files()) == (0, AFTER), run.text
    assert "target main: ran" in run.out


def test_its_journal_is_undone(project):
    project.write({**AFTER, ".pdrefactor/last.zip": (STORED / "last.zip").read_bytes()})
    assert (project.run("undo").status, project.files()) == (0, BEFORE)
