import pytest

from tests.support import FAMILY, as_bytes, needs_posix, table

# Each is written with the new name. The test starts from the old one.
EVERY_NAME_CHANGES = table(
    replacement_list=("a.h", "#define PD_TWO (PD_ONE + PD_ONE)\n#define PD_ONE 1\n"),
    undef_and_defined=("a.h", "#undef PD_ONE\n#if !defined(PD_ONE)\n#endif\n"),
    inactive=("a.cc", "#if 0\nint a = PD_A; it's\n#else\n#endif\n#if 1\n#else\nPD_A\n#endif\n"),
    comment_in_body=("a.h", "#define PD_RUN(x) do { /* once */ PD_STEP(x); } while (0)\n"),
    pasted_stem=("a.h", "#define PD_PICK(n) PD_ARITY_##n\n#define PD_ARITY_1 10\n"),
    class_head=("a.h", "class PD_API Pool {};\ntemplate struct PD_API Pad<int>;\n"),
    launch=("a.cu", "void f() { k<<<PD_GRID, 1>>>(); }\n"),
    after_escape=("a.cc", 'void f() { printf("%d\\nPD_A", PD_A); }\n'),
    raw_string=("a.cc", 'auto s = R"x(")PD_A)x"; int n = PD_A;\n'),
    computed_include=("a.cc", "#include PD_HEADER\n"),
    push_macro=("a.cc", '#pragma push_macro("PD_A")\n'),
    cmake_flags=("CMakeLists.txt", "add_definitions(-DPD_A /DPD_A=1)\nmessage(${PD_A})\n"),
    cmake_template=("config.h.in", "#cmakedefine PD_A @PD_A@\n"),
    cmake_regex=("k.cmake", 'string(REGEX MATCH "(PD_A|PD_B)\\\\(" out "${text}")\n'),
    shell=("gen.sh", "sed '/PD_A(/d' in > out\n"),
    make=("Makefile", "CFLAGS += -DPD_A -UPD_B\n"),
    bazel=("BUILD", 'cc_library(defines = ["PD_A=1"])\n'),
    python=("gen.py", 'name = 1\nline = f"PD_A({name});"  # emits PD_A\n'),
    docs=("guide.md", "Call `PD_A` first.\n"),
    unknown_suffix=("kernel.xyz", "PD_A(1)\n"),
    no_suffix=("Core", "#ifndef PD_A\n#endif\n"),
    spliced_inside=("a.h", "int a = PD_A\\\n+ 1;\n"),
    crlf=("a.h", b"#define PD_A \\\r\n  1\r\nint x = PD_A;\n"),
    gbk=("a.cc", b"// \xc4\xe3\xba\xc3\nint x = PD_A;\n"),
    byte_order_mark=("a.h", b"\xef\xbb\xbf#define PD_A 1\n"),
    python_in_gbk=("gen.py", b"# coding: gbk\r\ns = '\xc4\xe3 PD_A'\r\n"),
)


@pytest.mark.parametrize(("path", "after"), **EVERY_NAME_CHANGES)
def test_every_name_changes(project, path, after):
    project.write({path: as_bytes(after).replace(b"PD_", b"PT_")}).apply(*FAMILY)
    assert project.files() == {path: as_bytes(after)}


SOME_CHANGE = table(
    word_boundaries=(
        ["PT_*=PD_*"],
        "PT_A OPT_A xPT_A __PT_A PT_A",
        "PD_A OPT_A xPT_A __PD_A PD_A",
    ),
    file_name=(
        ["PT_*=PD_*"],
        '#include "PT_TABLE.h"\n#if __has_include(<PT_X>)\n#endif\nint a = PT_A;\n',
        '#include "PT_TABLE.h"\n#if __has_include(<PT_X>)\n#endif\nint a = PD_A;\n',
    ),
    nested=(
        ["PT_A=PD_LONGER"],
        "int a = PT_A(PT_A(1)) + PT_A(2);",
        "int a = PD_LONGER(PD_LONGER(1)) + PD_LONGER(2);",
    ),
    star_inside=(
        ["LIB_*_IMPL=LIB_INTERNAL_*_IMPL"],
        "int a = LIB_X_IMPL + _LIB_Y_IMPL + LIB_X;",
        "int a = LIB_INTERNAL_X_IMPL + _LIB_INTERNAL_Y_IMPL + LIB_X;",
    ),
    star_first=(["*_OLD=*_NEW"], "int a = X_OLD + X_OLDER;", "int a = X_NEW + X_OLDER;"),
    exact_beats_family=(["A_*=B_*", "A_X=C"], "int a = A_X + A_Y;", "int a = C + B_Y;"),
    longer_beats_shorter=(["A_*=B_*", "A_X_*=C_*"], "int a = A_X_1 + A_Y;", "int a = C_1 + B_Y;"),
    kept_by_name=(["A_*=B_*", "A_X=A_X"], "int a = A_X + A_Y;", "int a = A_X + B_Y;"),
    straggler=(["PT_*=PD_*"], "#define PD_A 1\nint a = PT_A;", "#define PD_A 1\nint a = PD_A;"),
    alias=(
        ["PT_*=PD_*"],
        "#define PD_A 1\n#define PT_A PD_A\nint a = PT_A;",
        "#define PD_A 1\n#define PT_A PD_A\nint a = PD_A;",
    ),
    guarded_function_like_alias=(
        ["PT_*=PD_*"],
        "#define PD_A(x) x\n#ifndef PT_A\n#define PT_A(x) PD_A(x)\n#endif\nint a = PT_A(1);",
        "#define PD_A(x) x\n#ifndef PT_A\n#define PT_A(x) PD_A(x)\n#endif\nint a = PD_A(1);",
    ),
    spliced=(["OLD=NEW"], "int a = OL\\\nD + OLD\\\nER;", "int a = NEW + OLD\\\nER;"),
    dollar=(["OLD=NEW"], "int a = x$OLD + OLD$ + OLD;", "int a = x$OLD + OLD$ + NEW;"),
    ignored_line=(
        ["PT_*=PD_*"],
        "int a = PT_A;  // pdrefactor: ignore\nint b = PT_A;\n",
        "int a = PT_A;  // pdrefactor: ignore\nint b = PD_A;\n",
    ),
    ignored_region=(
        ["PT_*=PD_*"],
        "// pdrefactor: off\nint a = PT_A;\n/* pdrefactor: on */\nint b = PT_A;\n",
        "// pdrefactor: off\nint a = PT_A;\n/* pdrefactor: on */\nint b = PD_A;\n",
    ),
    marker_in_a_string=(
        ["PT_*=PD_*"],
        'auto s = "pdrefactor: ignore"; int a = PT_A;',
        'auto s = "pdrefactor: ignore"; int a = PD_A;',
    ),
)


def options(renames):
    return [word for rename in renames for word in ("--rename", rename)]


@pytest.mark.parametrize(("renames", "before", "after"), **SOME_CHANGE)
def test_only_the_right_names_change(project, renames, before, after):
    project.write({"a.cc": before}).apply(*options(renames))
    assert project.read("a.cc") == after


@pytest.mark.parametrize(
    ("renames", "after"),
    **table(
        swap=(["A_X=A_Y", "A_Y=A_X"], "#define A_Y 1\n#define A_X A_Y\n"),
        chain=(["A_X=A_Y", "A_Y=A_Z"], "#define A_Y 1\n#define A_Z A_Y\n"),
    ),
)
def test_renames_apply_at_once(project, renames, after):
    project.write({"a.h": "#define A_X 1\n#define A_Y A_X\n"})
    assert project.run("apply", *options(renames)).status == 0
    assert project.read("a.h") == after


def test_hundreds_of_names(project):
    project.write({"a.h": "".join(f"#define OLD{n}X {n}\n" for n in range(500))})
    project.apply(*options(f"OLD{n}X=NEW{n}" for n in range(500)))
    assert project.read("a.h") == "".join(f"#define NEW{n} {n}\n" for n in range(500))


def test_a_rule_can_leave_comments_and_strings_out(project):
    rule = (
        '[rules.r]\nkind = "rename"\nnames = {"PT_*" = "PD_*"}\ncomments = false\nstrings = false'
    )
    source = "int n = 4'096 * {0}; char q = '\"'; int m = {0};  // PT_K\nauto s = \"PT_K\";\n"
    project.write({"pdrefactor.toml": rule, "a.cc": source.format("PT_K")}).apply()
    assert project.read("a.cc") == source.format("PD_K")


def test_rule_files_are_never_rewritten(project):
    rule = '[rules.r]\nkind = "rename"\nnames = { PT_A = "PD_A" }\n'
    own = {"pdrefactor.toml": "# PT_A\n", "used.toml": rule, "unused/other.toml": rule}
    project.write({**own, "a.cc": "int a = PT_A;"}).apply("--rules", "used.toml")
    assert project.files() == {p: as_bytes(t) for p, t in own.items()} | {"a.cc": b"int a = PD_A;"}


@pytest.mark.parametrize(
    "after",
    **table(
        f_string='PT_N = 3\nline = f"PD_A({PT_N}) {{PD_N}} {PT_N:>{PT_N}}"\n',
        string_in_a_field="PT_N = 3\nline = f\"{table['PD_A'] + PT_N} PD_B\"\n",
        format_field='line = "PD_A({PT_N})".format(PT_N=1)\n',
        percent_field='line = "PD_A(%(PT_N)s)" % dict(PT_N=1)\n',
        exported='PT_N = 3\n__all__ = [\n  # )\n  "PT_N",\n]\nline = "PD_N"\n',
        by_name='config.PT_N = 3\nn = getattr(config, "PT_N")\n',
        cmake_variable='line = "${PD_N}"\n',
        python_2='print "PD_A(%s)" % name, 0777\n',
    ),
)
def test_pythons_own_names_stay(project, after):
    project.write({"gen.py": after.replace("PD_", "PT_")}).apply(*FAMILY)
    assert project.read("gen.py") == after


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
@pytest.mark.parametrize(("path", "mark"), [("a.cc", "//"), ("a.cmake", "#"), ("a.md", "")])
def test_an_exemption_ends_with_its_line(project, ending, path, mark):
    after = ending.join(["PD_A", f"PT_A {mark} pdrefactor: ignore", "PD_A", ""])
    project.write({path: after.replace("PD_", "PT_")})
    assert f"{path}:3:1: PT_A" in project.run("check", *FAMILY).out
    project.apply(*FAMILY)
    assert project.read(path) == after


@pytest.mark.parametrize("table_name", ["op", "rules.op"])
def test_another_tools_toml_is_no_rule_file(project, table_name):
    after = f'[{table_name}]\nkind = "rename"\nflag = "-DPD_X"\n'
    project.write({"ops.toml": after.replace("PD_", "PT_")}).apply(*FAMILY)
    assert project.read("ops.toml") == after


def test_a_folder_that_shares_a_macros_name_is_still_found(project):
    build = "add_subdirectory(PT_A)\nadd_library(a PT_A/a.cc)\nadd_definitions(-D{})\n"
    project.write({"CMakeLists.txt": build.format("PT_A"), "PT_A/a.cc": "int a = PT_A;  //PT_A"})
    project.apply(*FAMILY)
    assert project.read("CMakeLists.txt") == build.format("PD_A")
    assert project.read("PT_A/a.cc") == "int a = PD_A;  //PD_A"


def test_a_name_in_markdown_italics_is_renamed(project):
    project.write({"a.h": "#define PT_A 1\n", "a.md": "Set _PT_A_ or __PT_A__, not `_PT_A_`.\n"})
    project.apply("--rename", "PT_A=PD_A")
    assert project.read("a.md") == "Set _PD_A_ or __PD_A__, not `_PT_A_`.\n"


def test_a_name_at_one_end_of_italics_is_renamed(project):
    text = "_See {0}_, as _{0} is_ (_{0}_).\nThe guard PT_A_ stays, and so does _PT_A.\n"
    text += "\n    int _PT_A = size_;\n~~~\nint _n = PT_A_;\n~~~\n"
    project.write({"a.h": "#define PT_A 1\n", "a.md": text.format("PT_A")})
    project.apply("--rename", "PT_A=PD_A")
    assert project.read("a.md") == text.format("PD_A")


@pytest.mark.parametrize("has_header", [False, True])
@pytest.mark.parametrize(
    "use",
    **table(
        in_a_test="#if SDK_ON(FOO)\n#endif",
        in_code="int a = SDK_ON(FOO);",
        joined="int a = SDK_CAT(FOO, _ENABLED) + FOO_ENABLED;",
        joined_anywhere="#if SDK_CAT(F, OO_ENABLED)\n#endif",
    ),
)
def test_a_name_that_an_outside_macro_may_paste_goes_only_with_an_alias(project, use, has_header):
    sdk = "#if OLD\n#define SDK_ON(x) 0\n#else\n#define SDK_ON(x) x##_ENABLED\n#endif\n"
    project.write({"../sdk/sdk.h": f"{sdk}#define SDK_CAT(a, b) a##b\n"})
    project.write({"a.h": f"#include <sdk.h>\n#define FOO_ENABLED 1\n{use}\n"})
    options = ["--rename", "FOO_ENABLED=BAR_ENABLED", *(["-I", "../sdk"] if has_header else [])]
    assert "pasted into FOO_ENABLED" in project.refuses(*options).err
    assert project.run("apply", "--keep-alias", *options).status == 0


@pytest.mark.parametrize(
    "use",
    **table(
        used_by_name="TEST(FOO, Works) { return FOO_ENABLED; }",
        declared="struct FOO {};\nSDK_REGISTER(FOO)",
        beside_a_macro="#define FOO 1\nvoid f() { EXPECT_EQ(FOO, _ENABLED); }",
        to_a_function="int a = f(FOO);",
        a_parameter="#define M(FOO) SDK_ON(FOO)",
        to_a_parameter="#define LIST(ITEM) ITEM(FOO)",
    ),
)
def test_a_word_that_only_starts_like_a_renamed_name_is_no_obstacle(project, use):
    project.write({"a.cc": f"#define FOO_ENABLED 1\n{use}\n"})
    said = project.apply("--rename", "FOO_ENABLED=BAR_ENABLED").err
    assert ("pasted" in said) == ("EXPECT_EQ" in use)


@needs_posix
def test_a_source_of_the_build_that_is_out_of_reach_stops_a_rename(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "m.cc").write_text('#include "a.h"\nint a = PT_A;\n')
    project.write({"a.h": "#define PT_A 1\n", "CMakeLists.txt": "add_library(m ext/m.cc)\n"})
    (project / "ext").symlink_to(outside)
    assert "cannot change PT_A in ext/m.cc" in project.refuses("--rename", "PT_A=PD_A").err


def test_a_name_as_long_as_compilers_take_is_renamed(project):
    text = "#define {0}_{1} 1\nint a = {0}_{1};\n"
    project.write({"a.h": text.format("PT", "A" * 1500)}).apply("--rename", "PT_*=PD_*")
    assert project.read("a.h") == text.format("PD", "A" * 1500)


@needs_posix
def test_a_source_out_of_reach_that_has_its_own_macro_is_no_obstacle(project, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "m.cc").write_text("#define PT_A 7\nint a = PT_A;\n")
    project.write({"a.h": "#define PT_A 1\n", "CMakeLists.txt": "add_library(m ext/m.cc)\n"})
    (project / "ext").symlink_to(outside)
    assert project.run("apply", "--rename", "PT_A=PD_A").status == 0
    assert project.read("a.h") == "#define PD_A 1\n"


def test_a_name_whose_stem_an_outside_macro_has_is_refused(project, tmp_path):
    (sdk := tmp_path / "sdk").mkdir()
    (sdk / "sdk.h").write_text("#define SDK_GET(x) LIB_##x\n")
    source = "#include <sdk.h>\n#define LIB_A 1\n#define LIB_B 1\nint a = SDK_GET(A);\n"
    project.write({"a.cc": source}).apply("--rename", "LIB_B=NEW_B", "-I", str(sdk))
    assert "pasted into LIB_A" in project.refuses("--rename", "LIB_A=NEW_A", "-I", str(sdk)).err


def test_a_paste_of_a_name_that_is_too_long_to_follow_is_refused(project):
    tail = "A" * 3000
    project.write({"a.cc": f"#define PT_{tail} 1\n#define GET(x) PT_##x\nint a = GET({tail});\n"})
    assert "too long to rename" in project.refuses("--rename", "PT_*=PD_*").err
