"""Which words that spell an old name are the macro."""

import pytest

from tests.support import table

RENAME = ("--rename", "LIMIT=LIB_LIMIT")


@pytest.mark.parametrize("home", ["b.cc", "b.h"])
@pytest.mark.parametrize(
    "other",
    **table(
        enumerator={"a.cc": "enum { NONE, LIMIT };\nint a = LIMIT;\n"},
        in_a_header={
            "a.h": "constexpr int LIMIT = 2;\n",
            "a.cc": '#include "a.h"\nint a = LIMIT;\n',
        },
        template_parameter={"a.cu": "template <int LIMIT> __global__ void k() { f(LIMIT); }\n"},
    ),
)
def test_what_a_file_declares_where_the_macro_is_not_seen_stays(project, home, other):
    project.write({home: "#define LIMIT 1\nint b = LIMIT;\n", **other}).apply("--strict", *RENAME)
    assert project.read(home) == "#define LIB_LIMIT 1\nint b = LIB_LIMIT;\n"
    assert all(project.read(path) == text for path, text in other.items())


def test_a_word_that_no_definition_reaches_is_left_with_a_warning(project):
    project.write({"b.cc": "#define LIMIT 1\n", "a.cc": "#include <sdk.h>\nint a = LIMIT;\n"})
    assert "includes no definition" in project.apply(*RENAME).err
    assert "LIB_" not in project.read("a.cc")


def test_a_function_that_the_macro_stands_in_for_follows(project):
    header = "#if FAST\n#define LIMIT() 1\n#else\nint LIMIT();\n#endif\n"
    project.write({"a.h": header, "a.c": "int LIMIT() { return 1; }\n"}).apply(*RENAME)
    assert project.read("a.c") == "int LIB_LIMIT() { return 1; }\n"


def test_names_that_a_paste_declares_are_the_projects_own(project):
    header = "#include <sys.h>\n#define EV_MAP(X) X(EBADF)\n#define EV_MORE EV_POLL,\n"
    header += "enum {\n#define X(code) EV_##code,\nEV_MAP(X)\n#undef X\nEV_FILE,\nEV_MORE\n};\n"
    project.write(
        {
            "ev.h": header,
            "a.c": '#include <unistd.h>\n#include "ev.h"\nint a = EV_EBADF + EV_POLL;\n',
        }
    )
    project.apply("--strict", "--rename", "EV_*=IO_*")
    assert "int a = IO_EBADF + IO_POLL;" in project.read("a.c")


def test_a_kernel_in_a_string_follows_its_definition(project):
    text = 'auto k = R"(\n#define {0}(a, b) (a / b)\nint n = {0}(4, 2);\n)";  // DIVUP\n'
    project.write({"a.cc": text.format("DIVUP")}).apply("--rename", "DIVUP=LIB_DIVUP")
    assert project.read("a.cc") == text.format("LIB_DIVUP")


def test_bold_text_is_no_name_with_underscores(project):
    project.write({"a.h": "#define _GL_X 1\n", "a.md": "__GL_FOCUS__ and `__GL_Y__`\n"})
    project.apply("--rename", "_GL_*=GLI_*")
    assert project.read("a.md") == "__GL_FOCUS__ and `_GLI_Y__`\n"


def test_a_name_that_is_pasted_from_two_old_ones_follows_both(project):
    text = (
        "#define K_STRIP(x) K_ESC(K_ISH x)\n#define K_ISH(...) K_ISH __VA_ARGS__\n"
        "#define K_ESC(...) K_ESC_(__VA_ARGS__)\n#define K_ESC_(...) K_VAN_##__VA_ARGS__\n"
        "#define K_VAN_K_ISH\nK_STRIP((int a;))\n"
    )
    project.write({"a.h": text}).apply("--strict", "--rename", "K_*=Z_*")
    assert project.read("a.h") == text.replace("K_", "Z_")


@pytest.mark.parametrize(
    "declaration",
    [
        "typedef struct { int a; } PT_T;",
        "typedef struct _TAG PT_T;",
        "struct PT_T;",
        "using PT_T = int;",
    ],
)
def test_a_type_of_the_family_is_not_foreign(project, declaration):
    text = f"#include <elf.h>\n#define PT_A 1\n{declaration}\nPT_T* p;\n"
    project.write({"a.h": text}).apply("--strict", "--rename", "PT_*=PD_*")
    assert "PT_" not in project.read("a.h")
