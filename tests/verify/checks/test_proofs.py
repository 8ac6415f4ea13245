"""`--prove`, and what `--verify` says of machine code, with real compilers."""

import json

import pytest

import refactor
from tests.support import needs_posix, table

pytestmark = needs_posix
CASTS = ("--rewrite", "static_cast<$T>($X)=>To<$T>()($X)", "--add-include", "to.h")
KERNELS = """\
#include <cassert>
template <class T> __host__ __device__ T Scale(float x) { return static_cast<T>(x * 2); }
__global__ void Widen(double* out, const float* in) { assert(out); *out = Scale<double>(*in); }
namespace { __global__ void Clear(int* out) { assert(out); *out = 0; } }
void Launch() { Clear<<<1, 1>>>(0); }
"""


def functor(value="(T)u", space="__host__ __device__"):
    member = f"template <class U> {space} T operator()(U u) const {{ return {value}; }}"
    return f"#pragma once\ntemplate <class T> struct To {{\n  {member}\n}};\n"


def with_build(project, files, *command):
    """Give each source the same command, in a database that `--verify` has to find."""
    entries = [
        {"directory": str(project.root), "file": name, "arguments": [*command, "-c", name]}
        for name in files
        if name.endswith((".c", ".cc", ".cu"))
    ]
    return project.write({**files, "build/compile_commands.json": json.dumps(entries)})


def verified(project, *arguments):
    run = project.run("apply", *arguments, "--dry-run", "--output-format=json")
    return run.status, run.json["verification"][0]


def differences(verification):
    found = verification["machine_code"]["differences"]
    return {(each["name"], each["fate"], each["line"]) for each in found}


@pytest.mark.parametrize(
    "flags",
    **table(
        debug="-G -g -O0 -arch=sm_80",
        two_architectures="-O3 -lineinfo -Xfatbin -compress-all -gencode arch=compute_80,code=sm_80"
        " --generate-code=arch=compute_90,code=[sm_90]",
        separable="-O2 -rdc=true",
    ),
)
def test_a_right_functor_is_proved_whatever_the_flags(project, need, flags):
    with_build(project, {"k.cu": KERNELS, "to.h": functor()}, need("nvcc"), *flags.split())
    run = project.run("apply", *CASTS, "--prove", "--strict")
    assert run.status == 0 and "To<T>()(x * 2)" in project.read("k.cu"), run.text
    assert "2 kernels and 1 function, in 1 unit" in run.out and "is proved" in run.out


def test_a_kernel_that_differs_is_named_and_never_passed(project, need):
    with_build(project, {"k.cu": KERNELS, "to.h": functor("(T)(int)u")}, need("nvcc"), "-O2")
    said = project.refuses(*CASTS, "--prove").err
    assert "k.cu:3: kernel Widen(double*, float const*) differs on sm_" in said
    assert "not proved" in said and "Clear" not in said and "broken" not in said
    run = project.refuses(*CASTS, "--verify", "--strict")
    assert "nothing ran on a GPU" in run.err and "Verification passed" not in run.text


def test_a_kernel_under_a_switch_is_compared_too(project, need):
    files = {"k.cu": f"#ifdef FAST\n{KERNELS}#endif\n", "to.h": functor("(T)(int)u")}
    with_build(project, files, need("nvcc"), "-O2")
    assert "kernel Widen" in project.refuses(*CASTS, "--prove").err


def test_a_new_warning_about_execution_spaces_stops_the_write(project, need):
    with_build(project, {"k.cu": KERNELS, "to.h": functor(space="")}, need("nvcc"), "-O2")
    said = project.refuses(*CASTS, "--verify").err
    assert "broken by the rewrite" in said and "calling a __host__ function" in said


def test_only_new_warnings_on_edited_lines_are_shown(project):
    code = "#define N 1\nbool f(unsigned u, int n) { int idle; return u < N; }\n"
    with_build(project, {"a.cc": code}, "g++", "-Wall")
    said = project.run("apply", "--replace", "N=n", "--verify").err
    assert "a.cc:2:1: warning: the compiler has a new warning: comparison" in said
    assert "idle" not in said


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize(
    ("code", "old", "new", "named"),
    **table(
        a_pooled_number=("double F(double x) { return x * M; }", "0.1", "0.3", "F(double)"),
        a_string=("const char* F() { return M; }", '"ab"', '"ac"', "F()"),
        a_wide_string=("const wchar_t* F() { return M; }", 'L"ab"', 'L"ac"', "F()"),
        a_callee=("int A(), B();\nint F() { return M(); }", "A", "B", "F()"),
        a_table=(
            "int F(int i) { static const int t[] = {1, 5, M, 9}; return t[i]; }",
            "2",
            "3",
            "F(int)",
        ),
        a_local_callee=(
            "[[gnu::noinline]] static int G(int x) { return x * M; }\n"
            "int F(int x) { return G(x); }",
            *("3", "5", "F(int)"),
        ),
        another_variable_of_one_value=(
            "static int a, b;\nint* A() { return &a; }\nint* B() { return &b; }\n"
            "int* F() { return &M; }",
            *("a", "b", "F()"),
        ),
        a_caught_type=(
            "void G();\nint F() { try { G(); } catch (M) { return 1; } return 0; }",
            *("int", "long", "F()"),
        ),
        data_alone=("int limit = M;", "1", "2", "limit"),
        new_start_up_code=("int Zero();\nint value = M;", "0", "Zero()", ".init_array"),
        a_lost_instantiation=(
            "template <class T> T F() { return 1; }\ntemplate M F<M>();",
            *("int", "long", "int F<int>()"),
        ),
    ),
)
def test_what_differs_is_not_proved(project, need, compiler, code, old, new, named):
    with_build(project, {"a.cc": f"#define M {old}\n{code}\n"}, need(compiler), "-O2", "-fPIC")
    status, verification = verified(project, "--replace", f"M={new}", "--prove")
    assert (status, verification["passed"], verification["proved"]) == (1, False, False)
    assert named in {name for name, _, _ in differences(verification)}
    assert [unit["status"] for unit in verification["units"]] == ["still builds"]


LINES = """\
#include <cassert>
#include <string>
constexpr int kLanesInOneVectorRegisterOfTheWidestKindThatAnyMachineHas = 8;
#define LANES 8
void Log(int, int, int);
#ifdef NEVER
#define LANES 4
#endif
std::string Where() { return __FILE__; }
int Pad(int n) {
  Log(LANES, LANES, __LINE__);
  assert(n);
  return LANES + __builtin_LINE();
}
"""


@pytest.mark.parametrize("command", ["g++ -g -flto", "clang++ -O3 -Werror -pedantic-errors"])
def test_lines_that_move_and_the_scratch_folder_do_not_count(project, need, command):
    compiler, *flags = command.split()
    files = {"a.cc": LINES, ".clang-format": "BasedOnStyle: Google\n"}
    with_build(project, files, need(compiler), *flags, f"-I{project.root}")
    constant = "kLanesInOneVectorRegisterOfTheWidestKindThatAnyMachineHas"
    run = project.run("apply", "--replace", f"LANES={constant}", "--prove")
    assert run.status == 0 and "Same machine code before and after: 2 functions" in run.out, (
        run.text
    )
    assert f"Log({constant},\n" in project.read("a.cc")


def test_what_is_added_is_no_difference(project):
    code = "template <class T> T F(T t) { return t * 0.1; }\n#define MORE\nMORE\n"
    with_build(project, {"a.cc": code + "double G(double x) { return x * 0.7; }\n"}, "g++")
    status, verification = verified(
        project, "--replace", "MORE=template float F(float);", "--prove"
    )
    assert (status, verification["machine_code"]["same_functions"]) == (0, 1)


def test_a_rename_and_a_rewrite_are_each_proved_their_own_way(project):
    code = "#define OLD_N 2\nint OLD_F(double x) { return static_cast<int>(x) * OLD_N; }\n"
    with_build(project, {"a.cc": code, "to.h": functor(space="")}, "g++")
    assert verified(project, "--rename", "OLD_*=NEW_*", *CASTS, "--prove")[0] == 0


def test_what_only_the_optimiser_accepts_is_broken_in_a_debug_build(project):
    code = '#define N 1\ninline int One() { return 1; }\nvoid F() { asm("" :: "n"(N)); }\n'
    with_build(project, {"a.cc": code}, "g++", "-O0")
    assert "broken by the rewrite" in project.refuses("--replace", "N=One()", "--verify").err


def test_a_unit_that_cannot_be_compared_is_not_proved(project):
    with_build(project, {"a.cc": "#define N absent\nint n = N;\n"}, "g++")
    assert "did not compile before" in project.refuses("--replace", "N=1", "--prove").err


def test_the_launcher_carries_both_sides_and_tokens_need_only_one(project):
    calls = project.root.parent / "calls"
    (launcher := project.root.parent / "launch").write_text(f'#!/bin/sh\necho >>{calls}\nexec "$@"')
    launcher.chmod(0o755)
    with_build(project, {"a.cc": "#define N 2\nint F() { return N; }\n"}, "g++", "-O2")
    for change, compiles in (("--replace=N=1 + 1", 2), ("--rename=N=TWO", 1)):
        calls.write_text("")
        assert verified(project, change, "--prove", f"--launcher={launcher}")[0] == 0
        assert len(calls.read_text()) == compiles


def test_the_api_gives_the_proof(project):
    code = "#define N 2\nint Same() { return 1; }\nint Other() { return N; }\n"
    with_build(project, {"a.cc": code}, "g++")
    migration = refactor.plan_migration(refactor.load_settings(project.root, replace=["N=3"]))
    assert migration.proof is None and not migration.verify(prove=True)
    (difference,) = migration.proof.differences
    assert (migration.proof.is_proved, migration.proof.same_functions) == (False, 1)
    assert (difference.name, difference.file, difference.line) == ("Other()", project / "a.cc", 3)


@pytest.mark.parametrize("option", ["--keep-alias", "--deprecate"])
def test_an_alias_for_a_macro_with_a_default_is_verified(project, option):
    header = "#ifndef OLD\n#ifdef DEBUG\n#define OLD 1\n#else\n#define OLD 0\n#endif\n#endif\n"
    with_build(project, {"a.h": header, "a.cc": '#include "a.h"\nint a = OLD;\n'}, "g++", "-DDEBUG")
    assert verified(project, "--rename", "OLD=NEW", option, "--verify")[0] == 0


@pytest.mark.parametrize(
    ("name", "test", "command"),
    **table(
        not_optimised=("a.cc", "#ifndef __OPTIMIZE__", "g++ -O0"),
        for_size=("a.cc", "#ifdef __OPTIMIZE_SIZE__", "g++ -Os"),
        debugged=("a.cu", "#ifdef __CUDACC_DEBUG__", "nvcc -G"),
    ),
)
def test_the_comparison_takes_the_branches_that_the_build_does(project, need, name, test, command):
    compiler, flag = command.split()
    code = f"#define M 1\nint F() {{\n{test}\n  return M;\n#endif\n  return 0;\n}}\n"
    with_build(project, {name: code}, need(compiler), flag)
    assert "function F() differs" in project.refuses("--replace", "M=2", "--prove").err


def test_a_name_of_c_is_not_read_as_a_mangled_type(project):
    with_build(project, {"a.c": "#define M 1\nint c = M;\n"}, "gcc", "-O2")
    assert "data c differs" in project.refuses("--replace", "M=2", "--prove").err


@pytest.mark.parametrize(("value", "is_tried"), [("(T)u", True), ("(T)(int)u", False)])
def test_skipped_lines_are_compiled_only_while_the_proof_can_hold(project, need, value, is_tried):
    source = (
        "double f(float x) { return static_cast<double>(x); }\n"
        "#ifdef WIDE\nlong g(int x) { return static_cast<long>(x); }\n#endif\n"
    )
    with_build(project, {"a.cc": source, "to.h": functor(value, space="")}, need("g++"), "-O2")
    _, verification = verified(project, *CASTS, "--prove")
    assert verification["proved"] == is_tried
    assert any(unit["variant"] for unit in verification["units"]) == is_tried


def test_a_trial_that_reaches_no_changed_line_is_not_compiled(project):
    source = "#define SET\nint f(long x) { return static_cast<int>(x); }\n"
    source += "#ifndef SET\nlong g(int x) { return static_cast<long>(x); }\n#endif\n"
    with_build(project, {"a.cc": source, "to.h": functor(space="")}, "g++", "-O2")
    _, verification = verified(project, *CASTS, "--prove")
    assert [unit["variant"] for unit in verification["units"]] == [None]


def test_a_unit_that_did_not_compile_is_compiled_once_after_the_change(project, tmp_path):
    (counter := tmp_path / "counter").write_text(
        f'#!/bin/sh\necho >> {tmp_path}/calls\nexec "$@"\n'
    )
    counter.chmod(0o755)
    with_build(project, {"a.cc": "int New(int);\nint F() { return Old(1); }\n"}, "g++")
    options = "--rewrite", "Old($X)=>New($X)", "--verify", "-j1", "--launcher", counter
    status, verification = verified(project, *options)
    assert (status, [unit["status"] for unit in verification["units"]]) == (0, ["fixed"])
    assert (tmp_path / "calls").read_text().count("\n") == 3  # the other two are before the change


@pytest.mark.parametrize(
    ("code", "is_seen"),
    **table(
        assertion=("#include <assert.h>\nvoid f(int a) { assert(Old(a)); }", False),
        dropped=("#define LOG(x)\nvoid f(int a) { LOG(Old(a)); }", False),
        unused_macro=("#define GET(a) Old(a)\nvoid f() {}", False),
        kept=("#define ID(x) x\nint f(int a) { return ID(Old(a)); }", True),
        used_macro=("#define GET(a) Old(a)\nint f(int a) { return GET(a); }", True),
        other_branch=("#ifdef __APPLE__\n#include <no.h>\nint b = Old(1);\n#endif", False),
    ),
)
def test_only_what_reaches_the_compiler_is_checked_and_proved(project, code, is_seen):
    functions = "inline int Old(int a) { return a; }\ninline int New(int a) { return a; }\n"
    with_build(project, {"a.cc": f"{functions}{code}\n"}, "g++", "-DNDEBUG")
    status, result = verified(project, "--rewrite", "Old($X)=>New($X)", "--prove")
    assert (status, result["proved"]) == (0 if is_seen else 1, is_seen)
    assert result["shortfall"] == (None if is_seen else "left lines unchecked")


def test_a_precompiled_header_has_no_machine_code_to_compare(project):
    header = "#include <stddef.h>\ninline int* None() { return NULL; }\n"
    source = {"a.cc": '#include "pch.h"\nint* f() { return None(); }\n'}
    with_build(project, source | {"pch.h": header}, "g++")
    entries = json.loads(project.read("build/compile_commands.json"))
    precompiling = {"file": "pch.h", "arguments": ["g++", "-x", "c++-header", "-c", "pch.h"]}
    project.write(
        {"build/compile_commands.json": json.dumps([*entries, entries[0] | precompiling])}
    )
    assert verified(project, "--rewrite", "NULL=>nullptr", "--prove")[0] == 0


@pytest.mark.parametrize("around", ["%s", "#ifdef EXTRA\n%s#endif\n"])
def test_new_arguments_that_a_new_macro_drops_are_not_checked(project, around):
    code = "#include <assert.h>\n#define MINE(x)\n" + around % "void f(int a) { MINE(a); }\n"
    with_build(project, {"a.cc": code}, "g++", "-DNDEBUG")
    _, result = verified(project, "--rewrite", "MINE($X)=>assert(no_such($X))", "--verify")
    assert result["shortfall"] == "left lines unchecked"
