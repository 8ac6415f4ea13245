import pytest

from tests.support import FAMILY, table

COLLISIONS = table(
    two_headers=({"a.h": "#define PT_A 1\n", "b.h": "\n#define PD_A 2\n"}, "a.h:1:9", "b.h:2:9"),
    cmakedefine=({"a.h": "#define PT_A 1\n", "c.h.in": "#cmakedefine PD_A\n"}, "a.h:1", "c.h.in:1"),
    flag=({"a.h": "#define PD_A\n", "Makefile": "X = -DPT_A\n"}, "a.h:1:9", "Makefile:1:7"),
    after_a_mark=({"a.h": "\ufeff#define PT_A 1\n", "b.h": "#define PD_A 2"}, "a.h:1:9", "b.h:1:9"),
)


@pytest.mark.parametrize(("files", "first", "second"), **COLLISIONS)
def test_a_collision_shows_both_places_and_the_ways_out(project, files, first, second):
    run = project.write(files).refuses(*FAMILY)
    for expected in (first, second, "collision", "--allow-collision PD_A", "--rename"):
        assert expected in run.err
    assert project.run("apply", "--dry-run", *FAMILY)[:2] == (1, b"")
    project.apply(*FAMILY, "--allow-collision", "PD_A")
    assert not any(b"PT_A" in content for content in project.files().values())


@pytest.mark.parametrize(
    ("source", "renames", "cause"),
    **table(
        merge=("#define A 1\n#define B 2\n", ["A=C", "--rename", "B=C"], "both be named C"),
        capture=("#define PT_A(PD_B) (PD_B + PT_B)\n", ["PT_*=PD_*"], "captured by the parameter"),
        keyword=("#define PT_int 1\n", ["PT_*=*"], "a keyword"),
        no_identifier=("#define PT_1 2\n", ["PT_*=*"], "no identifier"),
        self_definition=("#define A 1\n#define B A\n", ["A=B"], "defined as itself"),
    ),
)
def test_a_name_that_changes_the_meaning_is_an_error(project, source, renames, cause):
    assert cause in project.write({"a.h": source}).refuses("--rename", *renames).err


STAGED = {
    "pdrefactor.toml": "",
    "core/a.h": "#define PT_A(x) x\n",
    "app/b.cc": "int b = PT_A(1);\n",
}


@pytest.mark.parametrize("folder", ["core", "app"])
def test_path_cannot_part_uses_from_their_definition(project, folder):
    run = project.write(STAGED).refuses(folder, *FAMILY)
    assert "core/a.h:1" in run.err
    assert "app/b.cc:1" in run.err


@pytest.mark.parametrize("line", ["#cmakedefine PT_A\n", "#define PT_A @PT_A@\n"])
def test_path_cannot_part_a_template_from_the_build_that_fills_it(project, line):
    project.write({"pdrefactor.toml": "", "CMakeLists.txt": "set(PT_A 1)\n", "core/c.h.in": line})
    assert "CMakeLists.txt:1" in project.refuses("core", "--keep-alias", *FAMILY).err


def test_an_alias_lets_a_project_move_folder_by_folder(project):
    project.write(STAGED).apply("core", "--keep-alias", *FAMILY)
    header = "#define PD_A(x) x\n#define PT_A PD_A\n"
    assert (project.read("core/a.h"), project.read("app/b.cc")) == (header, STAGED["app/b.cc"])
    project.apply("app", *FAMILY)
    project.leaves_alone(*FAMILY)
    assert (project.read("core/a.h"), project.read("app/b.cc")) == (header, "int b = PD_A(1);\n")


@pytest.mark.parametrize(
    ("before", "after"),
    **table(
        crlf=("#define PT_A \\\r\n 1\r\n", "#define PD_A \\\r\n 1\r\n#define PT_A PD_A\r\n"),
        no_final_newline=("#define PT_A 1", "#define PD_A 1\n#define PT_A PD_A"),
        undefined_later=(
            "#define PT_A 1\nint a;\n#undef PT_A\n",
            "#define PD_A 1\nint a;\n#undef PD_A\n",
        ),
        undefined_in_some_builds=(
            "#define PT_A 1\n#if B\n#undef PT_A\n#endif\n",
            "#define PD_A 1\n#define PT_A PD_A\n#if B\n#undef PD_A\n#undef PT_A\n#endif\n",
        ),
    ),
)
def test_an_alias_fits_its_file(project, before, after):
    project.write({"a.h": before}).apply("--keep-alias", *FAMILY)
    assert project.read("a.h") == after


REGISTRY = "#define {}(k) Inner k;\n#define {}(k) Outer k;\n"


def test_the_pack_moves_a_name_aside_only_once(project):
    project.write({"r.h": REGISTRY.format("PT_REGISTER_KERNEL", "PD_REGISTER_KERNEL")}).apply()
    migrated = REGISTRY.format("PD_REGISTER_KERNEL", "PD_REGISTER_BUILTIN_KERNEL")
    assert project.read("r.h") == migrated
    shim = "#define PT_REGISTER_KERNEL(k) PD_REGISTER_KERNEL(k)\n"
    project.write(
        {"shim.h": shim, "k.cc": "PT_REGISTER_KERNEL(a)\nPD_REGISTER_KERNEL(b)\n"}
    ).apply()
    assert project.read("k.cc") == "PD_REGISTER_KERNEL(a)\nPD_REGISTER_KERNEL(b)\n"
    assert (project.read("r.h"), project.read("shim.h")) == (migrated, shim)


def test_the_pack_accepts_one_collision_by_name(project):
    twins = "#define _PT_REGISTER_{0} 1\n#define _PD_REGISTER_{0} 2\n"
    project.write({"a.h": twins.format("OTHER")}).refuses()
    project.write({"a.h": twins.format("2TA_KERNEL")}).apply()
    assert "PT_" not in project.read("a.h")


@pytest.mark.parametrize(
    ("name", "use"),
    **table(
        from_macros=("b2", "#define HEAD b\n#define TAIL 2\nint a = CAT(HEAD, TAIL);"),
        with_a_comment=("b_LONG", "#define HEAD b  // first\nint a = CAT(HEAD, _LONG);"),
        with_tabs=("b_LONG", "#define HEAD\tb\t// first\nint a = CAT(HEAD, _LONG);"),
        aligned=("ADC_BANK", "#define HEAD ADC      /* first */\nint a = CAT(HEAD, _BANK);"),
        as_the_only_argument=("d_scale", "#define GET(p) p##_scale\nint a = GET(d);"),
        with_blanks=("b2", "#define TAIL 2\nint a = CAT( b, TAIL );"),
        by_a_macro_in_small_letters=(
            "B2",
            "#define TAIL 2\n#define cat CAT\nint a = cat(B, TAIL);",
        ),
    ),
)
def test_a_name_that_is_pasted_from_a_short_start_is_not_lost(project, name, use):
    joiners = "#define JOIN(x, y) x##y\n#define CAT(x, y) JOIN(x, y)\n"
    project.write({"a.cc": f"{joiners}#define {name} 1\n{use}\n"})
    assert name in project.refuses("--rename", f"{name}=NEW_NAME").err
