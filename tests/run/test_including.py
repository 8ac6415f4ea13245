import pytest

from tests.rewrites.retire.test_assuming import lines
from tests.support import table

HEADERS = {"lib/new.h": "#define NEW(x) x\n", "lib/all.h": '#include "lib/new.h"\n'}
REWRITE = ("--rewrite", "old($X)=>NEW($X)")


@pytest.mark.parametrize(
    ("header", "opening"),  # with a + before each line that is added
    **table(
        sorted_in_its_block=(
            "lib/new.h",
            (
                '#include <map> /  / #include "lib/a.h" / +#include "lib/new.h" '
                '/ #include "lib/z.h" /  / #include "z/a.h"'
            ),
        ),
        after_the_own_header=(
            "lib/new.h",
            '#include "main.h" / +#include "lib/new.h" / #include "z.h"',
        ),
        among_the_standard=(
            "<set>",
            '#include <map> / +#include <set> / #include <vector> /  / #include "a.h"',
        ),
        as_its_folder_is=("lib/new.h", "#include <lib/a.h> / +#include <lib/new.h>"),
        not_under_a_condition=(
            "lib/new.h",
            '#include "a.h" / +#include "lib/new.h" / #if A / #include "lib/a.h" / #endif',
        ),
        the_first=("lib/new.h", '// Licence /  / #pragma once / +#include "lib/new.h" / '),
        after_a_precompiled_header=("lib/new.h", '#include "stdafx.h" / +#include "lib/new.h"'),
        in_a_module=("lib/new.h", 'module; / +#include "lib/new.h" /  / export module m;'),
        above_the_codes_comment=("lib/new.h", '+#include "lib/new.h" / + / // About a.'),
        it_has_it=("lib/new.h", '#include "lib/all.h"'),
    ),
)
def test_an_include_goes_where_the_others_suggest(project, header, opening):
    before = "".join(line for line in lines(opening).splitlines(True) if line[0] != "+")
    project.write({**HEADERS, "main.cc": before + "int a = old(1);\n", "b.cc": "int b;\n"})
    project.apply(*REWRITE, "--add-include", header)
    assert project.read("main.cc") == lines(opening).replace("+", "") + "int a = NEW(1);\n"
    assert project.read("b.cc") == "int b;\n"


def test_it_works_with_a_rename_and_spares_comments_and_the_header_itself(project):
    files = {"new.h": "#define OLD 1\n", "a.cc": "int a = OLD;\n", "b.cc": "// OLD\n"}
    project.write(files).apply("--rename", "OLD=NOW_1", "--add-include", "new.h")
    assert [path for path in files if "#include" in project.read(path)] == ["a.cc"]


@pytest.mark.parametrize("rule", [REWRITE, ("--replace", "old(x)=NEW(x)")])
def test_without_it_a_header_that_does_not_reach_is_named(project, rule):
    uses = "#define old(x) x\nint a = old(1);\n"
    project.write({**HEADERS, "a.cc": uses, "b.cc": '#include "lib/all.h"\n' + uses})
    warnings = project.refuses(*rule, "--strict").err
    assert "a.cc:2:9: warning: this file now uses NEW, and does not include lib/new.h" in warnings
    assert "b.cc" not in warnings.partition("Worth")[0]


@pytest.mark.parametrize(
    ("files", "options"),
    **table(
        above_it=({"a.cc": "int a = old(1);\n#define NEW(x) x\n"}, ()),
        below_its_undef=(
            {"a.cc": "#define NEW(x) x\nint a = old(1);\n#undef NEW\nint b = old(1);"},
            (),
        ),
        in_another_source=({"a.cc": "int a = old(1);\n", "b.cc": "#define NEW(x) x\n"}, ()),
        namesake_of_a_system_header=(
            {
                "lib/select.h": "#define NEW(x) x\n",
                "a.cc": "#include <sys/select.h>\nint a = old(1);",
            },
            (),
        ),
        misspelt_header=({**HEADERS, "a.cc": "int a = old(1);\n"}, ("--add-include=lib/neu.h",)),
        read_before_it=(
            {"new.h": '#include "a.h"\n#define NEW(x) x\n', "a.h": "int a = old(1);\n"},
            ("--add-include=new.h",),
        ),
    ),
)
def test_a_use_that_the_new_macro_does_not_reach_is_named(project, files, options):
    assert "now uses NEW" in project.write(files).refuses(*REWRITE, *options, "--strict").err


@pytest.mark.parametrize("comment", ["// Why.", "/* Why. */"])
def test_a_late_include_keeps_its_comment(project, comment):
    late = f'#include "lib/new.h" {comment}\n'
    project.write({**HEADERS, "a.h": f"#include <map>\nint a = old(1);\n{late}"})
    project.apply(*REWRITE, "--add-include", "lib/new.h")
    assert project.read("a.h").endswith(f"int a = NEW(1);\n{late}")


def test_a_late_include_moves_up_and_a_file_that_gets_it_from_another_needs_none(project):
    late = lines('#include <map> / int a = old(1); /  / #include "lib/new.h" /  / int b;')
    project.write({**HEADERS, "a.h": late, "a.cc": '#include "b.h"\nint c = old(1);\n'})
    project.write({"b.h": "#include <set>\nint d = old(1);\n"})
    project.apply(*REWRITE, "--add-include", "lib/new.h")
    assert project.read("a.h") == lines(
        '#include <map> / #include "lib/new.h" / int a = NEW(1); /  / int b;'
    )
    assert ["new.h" in project.read(path) for path in ("a.cc", "b.h")] == [False, True]


TO = ("--rewrite", "old($X)=>To($X)")
LIBRARY = {
    "lib/to.h": "#pragma once\n#include <b.h>\n#ifdef TO_INLINE\n#endif\nint To(int);\n",
    "push.h": "#pragma pack(push, 1)\n",
    "pop.h": "#pragma pack(pop)\n",
    "settings.h": "#pragma once\n#define _GNU_SOURCE\n",
}


@pytest.mark.parametrize(
    "source",
    **table(
        after_a_switch='#include "z.h"\n#define _GNU_SOURCE\n@#include <a.h>\nint a = old(1);\n',
        after_its_own_switch='#include "z.h"\n#define TO_INLINE\n@int a = old(1);\n',
        after_what_it_shares='#include "z.h"\n#define ALL\n#include <b.h>\n@int a = old(1);\n',
        under_a_guard='#pragma once\n#include "z.h"\n#define A\n#include <b.h>\n@int a = old(1);\n',
        after_a_header_of_switches='#include "settings.h"\n@#include "z.h"\nint a = old(1);\n',
        outside_packing='@#include "push.h"\n#include "a.h"\nint a = old(1);\n#include "pop.h"\n',
    ),
)
def test_an_include_changes_nothing_else(project, source):
    project.write({**LIBRARY, "a.cc": source.replace("@", "")})
    project.apply(*TO, "--add-include", "lib/to.h", "--strict")
    assert project.read("a.cc") == source.replace("@", '#include "lib/to.h"\n').replace("old", "To")


def test_a_fragment_gets_its_header_from_its_includer(project):
    source = 'int list[] = {\n#include "list.inc"\n};\n'
    project.write({**LIBRARY, "a.cc": source, "list.inc": "old(1),\n"})
    project.apply(*TO, "--add-include", "lib/to.h", "--strict")
    assert project.read("list.inc") == "To(1),\n"
    assert project.read("a.cc") == f'#include "lib/to.h"\n\n{source}'


def test_a_file_that_the_header_includes_is_left(project):
    header = '#pragma once\n#include "base.h"\nint To(int);\n'
    project.write({"to.h": header, "base.h": "#pragma once\nint a = old(1);\n"})
    assert "only after it has included" in project.leaves_alone(*TO, "--add-include", "to.h").err


@pytest.mark.parametrize(
    ("options", "said"),
    [((), "does not include lib/to.h"), (("--add-include", "lib/too.h"), "Did you mean lib/to.h?")],
)
def test_a_missing_or_misspelt_header_is_a_warning(project, options, said):
    project.write({**LIBRARY, "a.cc": "int a = old(1);\n"})
    assert said in project.refuses(*TO, *options, "--strict").err


@pytest.mark.parametrize(
    ("before", "after"),
    **table(
        module=("export module m;", 'module; / #include "lib/new.h" /  / export module m;'),
        packed_after_a_reset=(
            '#pragma pack() / #pragma pack(push, 1) / #include "lib/w.h" / #pragma pack(pop)',
            '#pragma pack() / #include "lib/new.h" / #pragma pack(push, 1) / #include "lib/w.h"',
        ),
    ),
)
def test_an_include_keeps_out_of_modules_and_packing(project, before, after):
    project.write({**HEADERS, "a.cc": lines(f"{before} / int r = old(1);")})
    project.run("apply", *REWRITE, "--add-include", "lib/new.h")
    assert project.read("a.cc").startswith(lines(after))


@pytest.mark.parametrize("steps", [["push", "1", "pop"], ["1", "2", ""], ["push, 1", "2", "pop"]])
def test_a_header_that_restores_packing_does_not_move_an_include_above_its_switch(project, steps):
    packed = "".join(f"#pragma pack({step})\n" for step in steps)
    source = '#include "p.h"\n#define TO_INLINE\nint a = old(1);\n'
    project.write({**LIBRARY, "p.h": packed, "a.cc": source})
    project.apply(*TO, "--add-include", "lib/to.h", "--strict")
    assert project.read("a.cc").index("TO_INLINE") < project.read("a.cc").index("lib/to.h")
