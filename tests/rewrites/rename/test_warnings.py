import pytest

from tests.support import FAMILY, table

DEFINED = {"a.h": "#define PT_A 1\n#define PT_ARITY_1 10\n"}

LEFT_WITH_A_WARNING = table(
    paste=("b.h", "#define PICK(n) PT_ARITY_##n\n", "PT_ARITY_1=PD_ONE", "paste may build"),
    pasted_tail=("b.h", "#define G(p) p##_ARITY_1\n", "PT_*=PD_*", "paste may build"),
    pasted_argument=(
        "b.h",
        "#define HAS(x) HAVE_##x\n#if HAS(PT_A)\n#endif\n",
        "PT_A=PD_A",
        "HAVE_PT_A",
    ),
    f_string=("g.py", 'n = 1\ns = f"PT_ARITY_{n}"\n', "PT_ARITY_1=PD_ONE", "bare stem"),
    f_string_tail=("g.py", 'p = 1\ns = f"{p}_ARITY_1"\n', "PT_*=PD_*", "formatted string"),
    other_case=("b.cmake", "string(TOUPPER pt_a name)\n", "PT_A=PD_A", "another case"),
    bare_stem=("b.sh", "grep PT_ARITY x\n", "PT_ARITY_1=PD_ONE", "bare stem"),
    python_name=("g.py", "PT_LIMIT = 3\n", "PT_*=PD_*", "Python name"),
    broken_python=("g.py", "print 'PT_A' )\n", "PT_*=PD_*", "does not parse"),
    changelog=("CHANGELOG.md", "Added PT_A.\n", "PT_*=PD_*", "record history"),
    stem_in_a_pattern=("b.sh", "grep 'PT_[A-Z]*_1' x\n", "PT_ARITY_1=PD_ONE", "bare stem"),
    patch=("fix.patch", "+PT_A\n", "PT_*=PD_*", "record history"),
    foreign=("b.cc", "#include <elf.h>\nint t = PT_LOAD;\n", "PT_*=PD_*", "does not define"),
)
REFUSED = table(
    merge=("b.cc", "<<<<<<< a\nPT_A\n=======\nb\n>>>>>>> b\n", "PT_*=PD_*", "merge markers"),
    utf16_with_no_mark=("b.h", "PT_A\n".encode("utf-16-le").decode(), "PT_*=PD_*", "NUL bytes"),
)


def test_a_switch_that_a_comment_offers_is_the_projects_own(project):
    use = "#include <elf.h>\n#ifdef PT_SIZE\nint size = PT_SIZE;\n#endif\n"
    project.write({**DEFINED, "config.h": "// #define PT_SIZE 8\n", "b.cc": use})
    project.apply("--rename", "PT_*=PD_*")
    assert project.read("b.cc") == use.replace("PT_", "PD_")


@pytest.mark.parametrize(("path", "text", "rename", "warning"), **LEFT_WITH_A_WARNING)
def test_what_is_left_is_named(project, path, text, rename, warning):
    project.write({**DEFINED, path: text}).refuses("--strict", "--rename", rename)
    run = project.apply("--rename", rename)
    assert any(path in line and warning in line for line in run.err.splitlines()), run.err
    assert project.read(path) == text
    assert "PD_" in project.read("a.h")


@pytest.mark.parametrize(("path", "text", "rename", "cause"), **REFUSED)
def test_code_that_cannot_be_edited_stops_the_rename(project, path, text, rename, cause):
    assert cause in project.write({**DEFINED, path: text}).refuses("--rename", rename).err
    project.apply("--rename", rename, "--exclude", path)
    assert "PD_" in project.read("a.h")


@pytest.mark.parametrize(
    ("text", "warning"),
    **table(
        generated=("// DO NOT EDIT\nint a = PT_A;\n", "Update their generator"),
        undefined_member=("#ifdef PT_FROM_OUTSIDE\n#endif\n", "does not define"),
    ),
)
def test_a_doubtful_change_is_made_and_named(project, text, warning):
    run = project.write({**DEFINED, "b.cc": text}).apply(*FAMILY)
    assert warning in run.err
    assert project.read("b.cc") == text.replace("PT_", "PD_")


def test_a_whole_family_with_its_paste_needs_no_warning(project):
    project.write({**DEFINED, "b.h": "#define PT_PICK(n) PT_ARITY_##n\n"})
    assert project.run("apply", "--strict", *FAMILY)[::2] == (0, b"")


@pytest.mark.parametrize(
    "files",
    **table(
        stem_in_prose={"README.md": "The PT_ARITY macros, and PT_ in general.\n"},
        stem_in_a_comment={"b.cc": "// all PT_ARITY_ names\n"},
        stem_in_a_sentence={"b.cc": 'auto s = "the PT_ARITY table";\n'},
        pattern_for_other_names={"b.sh": "grep 'PT_[A-Z]*_FALLBACK' x\n"},
    ),
)
def test_what_nobody_would_act_on_is_no_warning(project, files):
    project.write(DEFINED | files).apply("--strict", "--rename", "PT_ARITY_1=PD_ONE")
    assert files.items() <= {path: project.read(path) for path in files}.items()


def test_a_build_scripts_own_variable_is_no_foreign_macro(project):
    files = {"CMakeLists.txt": "set(PT_MAJOR 1)\n", "v.h.in": "int major = @PT_MAJOR@;\n"}
    project.write(DEFINED | files).apply("--strict", *FAMILY)
    assert project.read("v.h.in") == "int major = @PD_MAJOR@;\n"


def test_warnings_are_grouped(project):
    project.write({**DEFINED, **{f"{n}.patch": "+PT_A\n" for n in range(50)}})
    run = project.apply(*FAMILY)
    assert run.err.count("warning:") == 1
    assert len(run.err.splitlines()) < 10


def test_a_rename_that_matches_nothing_suggests_a_name(project):
    run = project.write(DEFINED).leaves_alone("--rename", "PT_ARTIY_1=PD_ONE")
    assert "matches nothing" in run.err
    assert "Did you mean PT_ARITY_1?" in run.err


def test_a_standing_rule_that_has_done_its_job_suggests_nothing(project):
    rule = 'rules.r = { kind = "rename", names = { LIB_OLD = "LIB_NEW" } }\n'
    project.write({"pdrefactor.toml": rule, "a.h": "#define LIB_NEW 1\n#define LIB_OLDS 2\n"})
    run = project.leaves_alone("--strict")
    assert "LIB_OLD matches nothing; LIB_NEW is already in use" in run.err
    assert "Did you mean" not in run.err
    assert "Did you mean LIB_OLDS?" in project.leaves_alone("--rename", "LIB_OLD=LIB_NEW").err


@pytest.mark.parametrize(
    ("line", "is_cached"),
    **table(
        option=('option(PT_A "Turn it on" OFF)\n', True),
        cache_entry=('set(PT_A 4 CACHE STRING "How many")\n', True),
        plain_variable=("set(PT_A 4)\n", False),
    ),
)
def test_a_renamed_build_option_loses_its_cached_value(project, line, is_cached):
    run = project.write({**DEFINED, "CMakeLists.txt": line}).apply(*FAMILY)
    assert ("a cached value is lost" in run.err) == is_cached
    assert project.read("CMakeLists.txt") == line.replace("PT_", "PD_")


def test_a_new_name_that_code_already_uses_is_named(project):
    run = project.write({**DEFINED, "b.cc": "int PD_A;\n"}).apply("--rename", "PT_A=PD_A")
    assert "b.cc:1:5: warning: PD_A already appears" in run.err


@pytest.mark.parametrize(
    ("source", "rename"),
    **table(
        short_paste=(
            "#define PAIR(T) pair<T##3, T##4>\n#define LIB_USE_X86_64 1\n",
            "LIB_USE_X86_64=LIB_HAS_X86_64",
        ),
        other_calls=("#define G(p) p##_N\nint G(a);\n#define PT_N 1\n", "PT_N=PD_N"),
        variable=("#define LOOP_COUNT 1\nint loop_count;\n", "LOOP_*=LIB_LOOP_*"),
        enumerator=("enum { PT_A = 1, PT_B };\nint PT_f(int);\nint n = PT_f(PT_B);\n", "PT_*=PD_*"),
        unique_name=("#define R(x) int x##_seen;\n#define PT_A 1\nR(PT_A)\n", "PT_A=PD_A"),
    ),
)
def test_what_nobody_would_act_on_gets_no_warning(project, source, rename):
    assert project.write({"a.h": source}).apply("--strict", "--rename", rename).err == ""


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.c", 'char* d = getenv("PT_A");'),
        ("a.py", 'os.environ["PT_A"]'),
        ("a.cmake", "$ENV{PT_A}"),
    ],
)
def test_a_string_that_is_an_interface_is_named(project, path, text):
    assert "environment variable" in project.write({**DEFINED, path: text}).apply(*FAMILY).err


def test_a_move_aside_that_does_not_apply_to_an_unmigrated_tree_is_named(project):
    project.write({"k.cc": "PT_REGISTER_KERNEL(a)\nPD_REGISTER_KERNEL(b)\n"})
    assert "the tree looks unmigrated" in project.refuses("--strict").err


def test_a_long_path_after_a_stem_is_compared_without_backtracking(project):
    """A regular expression with a wildcard for each of its slashes would not come to an end."""
    old = "PT_" + "A" * 40
    files = {"a.h": f"#define {old} 1\n", "b.sh": "ls PT_" + "/A" * 30 + "/B\n"}
    assert project.write(files).apply("--rename", f"{old}=PD_A").err == ""
