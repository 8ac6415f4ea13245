"""Searches that follow one another over the same files."""

from tests.support import plan_for


def test_a_collision_is_found_in_a_file_that_an_earlier_search_passed():
    files = {"a.h": "#define PT_A 1\n", "z.h": "#define PD_A 2\n"}
    first = plan_for(files, rename="PT_A=PD_A").findings[0]
    assert first.message == "collision: PT_A and PD_A would both be named PD_A"


def test_a_later_rule_finds_what_an_earlier_one_wrote(project):
    steps = [("UNRELATED", "OTHER"), ("FIRST", "SECOND"), ("SECOND", "THIRD")]
    rules = "".join(
        f'[rules.{old.lower()}]\nkind = "rename"\nnames = {{ {old} = "{new}" }}\n'
        for old, new in steps
    )
    files = {"a.h": "#define UNRELATED 1\n#define FIRST 2\n", "z.cc": "int a = FIRST;\n"}
    project.write(files | {"pdrefactor.toml": rules}).apply()
    assert project.read("z.cc") == "int a = THIRD;\n"
