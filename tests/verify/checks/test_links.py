"""A mend that compiles is called mended only if nothing shows that it will not link."""

import json

import pytest

from tests.rewrites.kernels.build_log.support import mend
from tests.support import execute, needs_posix, succeed
from tests.verify.checks.test_proofs import with_build

pytestmark = needs_posix
HEADER = "template <class T> T Sum(T);\ntemplate <class T> T Mean(T);\n"
CHAIN = {
    "lib.h": HEADER,
    "sum.cc": '#include "lib.h"\ntemplate <class T> T Sum(T a) { return a; }\n'
    "template float Sum<float>(float);\n",
    "mean.cc": '#include "lib.h"\ntemplate <class T> T Mean(T a) { return Sum(a); }\n'
    "template float Mean<float>(float);\n",
    "main.cc": '#include "lib.h"\nint main() { return Mean(0.0); }\n',
}
LACKS_MEAN = "main.cc:(.text+0x1): undefined reference to `double Mean<double>(double)'\n"
TWO_TEMPLATES = """\
template <class T> T Mod(T a) { return a % 2; }
template <class T> T Add(T a) { return a + 2; }
template int Add<int>(int);
"""


@pytest.mark.parametrize("is_built", [False, True])
def test_a_new_instantiation_may_need_another(project, is_built):
    with_build(project, CHAIN, "g++")
    if is_built:
        project.write({"sum.cc": CHAIN["sum.cc"] + "template double Sum<double>(double);\n"})
        succeed(["g++", "-c", "sum.cc", "-o", "build/sum.o"], project.root)
    run = mend(project, LACKS_MEAN, "--verify")
    assert ("needs double Sum<double>(double)" in run.err) != is_built
    assert ("1 mended" in run.err) == ("Verification passed" in run.text) == is_built


def test_what_a_unit_lacked_before_is_not_blamed_on_a_new_instantiation(project):
    needs_it = CHAIN["mean.cc"] + "double Twice(double x) { return Sum(x); }\n"
    with_build(project, CHAIN | {"mean.cc": needs_it}, "g++")
    assert "needs double Sum" not in mend(project, LACKS_MEAN, "--verify").err


def test_a_symbol_that_is_newly_missing_is_not_an_old_failure(project):
    lists = "cmake_minimum_required(VERSION 3.20)\nset(CMAKE_CXX_COMPILER_FORCED ON)\n"
    lists += "project(p CXX)\nadd_executable(main main.cc mean.cc sum.cc)\n"
    succeed(["cmake", "-B", "build"], project.write(CHAIN | {"CMakeLists.txt": lists}).root)
    run = mend(project, LACKS_MEAN, "--verify", "--test", status=1)
    assert "Sum<double>" in run.text and "as before the change" not in run.text


@pytest.mark.parametrize("visibility", ["default", "hidden"])
def test_an_export_mends_only_a_hidden_symbol(project, visibility):
    header = '#define API __attribute__((visibility("default")))\nAPI int One();\nint Two();\n'
    files = {"lib.h": header, "lib.cc": '#include "lib.h"\nint Two() { return 2; }\n'}
    with_build(project, files, "g++", f"-fvisibility={visibility}")
    run = mend(project, "main.cc:(.text+0x1): undefined reference to `Two()'\n", "--verify")
    assert ("1 mended" in run.err) == ("does not hide" not in run.err) == (visibility == "hidden")


@pytest.mark.slow
def test_nvcc_blames_only_the_instantiation_that_fails(project, need):
    with_build(project, {"k.cu": TWO_TEMPLATES + "template int Mod<int>(int);\n"}, need("nvcc"))
    project.run("apply", "--instantiate", "float like int", "--verify")
    assert "Add<float>" in project.read("k.cu") and "Mod<float>" not in project.read("k.cu")


def test_an_instantiation_that_fails_under_a_switch_is_left_out(project):
    switched = "#ifdef WITH_MOD\ntemplate int Mod<int>(int);\n#endif\n"
    with_build(project, {"k.cc": TWO_TEMPLATES + switched}, "g++")
    project.run("apply", "--instantiate", "float like int", "--verify")
    assert "Add<float>" in project.read("k.cc") and "Mod<float>" not in project.read("k.cc")
    assert execute(["g++", "-fsyntax-only", "-DWITH_MOD", "k.cc"], project.root).status == 0


def test_an_export_mends_if_any_object_hid_the_symbol(project):
    header = '#define API __attribute__((visibility("default")))\nAPI int One();\nint Two();\n'
    files = {"lib.h": header, "lib.cc": '#include "lib.h"\nint Two() { return 2; }\n'}
    (static,) = json.loads(with_build(project, files, "g++").read("build/compile_commands.json"))
    shared = static | {"arguments": [*static["arguments"], "-fvisibility=hidden"]}
    project.write({"build/compile_commands.json": json.dumps([static, shared])})
    log = "main.cc:(.text+0x1): undefined reference to `Two()'\n"
    assert "1 mended" in mend(project, log, "--verify", "--strict").err


def test_an_error_is_traced_though_a_name_holds_the_word_warning(project):
    with_build(project, {"warnings.cc": TWO_TEMPLATES + "template int Mod<int>(int);\n"}, "g++")
    project.run("apply", "--instantiate", "float like int", "--verify")
    assert "Add<float>" in project.read("warnings.cc")
