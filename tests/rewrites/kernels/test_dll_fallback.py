import pytest

from tests.support import succeed, table

DEFINITION = 'add_definitions("-DPADDLE_CUDA_BINVER=\\"${A}${B}\\"")\n'
NAME = 'const char* name = "curand64_" PADDLE_CUDA_BINVER ".dll";\n'
LOADER = "void* Open(const char* path) {\n  return LoadLibrary(path);\n}\n"
HEAD = "#include <windows.h>\n\n"
PROBE = "bool IsLoaded() { return GetModuleHandleA(name); }\n"
FILES = {"cuda.cmake": DEFINITION, "load.cc": HEAD + NAME + LOADER}
LIST = (
    '"curand64_" CUDA_VERSION_MAJOR CUDA_VERSION_MINOR ".dll;curand64_" CUDA_VERSION_MAJOR ".dll"'
)


def test_the_name_the_build_and_the_loader_change_together(project, need):
    project.write(FILES).apply()
    assert project.read("cuda.cmake") == (
        'add_definitions("-DCUDA_VERSION_MAJOR=\\"${A}\\"")\n'
        'add_definitions("-DCUDA_VERSION_MINOR=\\"${B}\\"")\n'
    )
    assert LIST in project.read("load.cc")
    assert "return LoadFirstLibrary(path);" in project.read("load.cc")
    versions = ['-DCUDA_VERSION_MAJOR="10"', '-DCUDA_VERSION_MINOR="2"']
    succeed(
        [need("mingw"), "-Wall", "-Werror", "-fsyntax-only", *versions, "load.cc"], project.root
    )


@pytest.mark.parametrize(
    ("path", "before", "after"),
    **table(
        among_other_flags=(
            "cuda.cmake",
            'add_definitions(-DX -DPADDLE_CUDA_BINVER="${A}${B}")\n',
            'add_definitions(-DX -DCUDA_VERSION_MAJOR="${A}" -DCUDA_VERSION_MINOR="${B}")\n',
        ),
        configured_header=(
            "config.h.in",
            '#define PADDLE_CUDA_BINVER "@A@@B@"\r\n',
            '#define CUDA_VERSION_MAJOR "@A@"\r\n#define CUDA_VERSION_MINOR "@B@"\r\n',
        ),
    ),
)
def test_a_definition_is_split_in_its_own_style(project, path, before, after):
    project.write({"load.cc": FILES["load.cc"], path: before}).apply()
    assert project.read(path) == after


def test_a_single_name_needs_no_new_loader(project):
    files = {path: text.replace("CUDA", "CUDNN") for path, text in FILES.items()}
    project.write(files).apply()
    for path, text in files.items():
        assert project.read(path) == text.replace("PADDLE_CUDNN_BINVER", "CUDNN_MAJOR_VERSION")


def test_a_loader_that_takes_lists_is_left_alone(project):
    caller = 'void* Any(Text all) {\n  for (auto n : Split(all, ";")) Open(n);\n}\n'
    project.write({**FILES, "load.cc": HEAD + NAME + LOADER + caller}).apply()
    assert LIST in project.read("load.cc")
    assert project.read("load.cc").endswith('".dll";\n' + LOADER + caller)


def test_a_name_may_reach_the_loader_through_other_functions(project):
    callers = "void* Find(Text n) { return Open(n); }\nvoid* Curand() { return Find(name); }\n"
    project.write({**FILES, "load.cc": FILES["load.cc"] + callers}).apply("--strict")
    assert LIST in project.read("load.cc")


def test_a_name_may_be_measured_and_reported_on_its_way(project):
    callers = (
        "void* Find(Text n) {\n  Text copy;\n  copy.reserve(n.size());\n  copy = n;\n"
        '  Check(errors::NotFound("%s", copy));\n  return Open(copy);\n}\n'
        "void* Curand() { return Find(name); }\n"
    )
    project.write({**FILES, "load.cc": FILES["load.cc"] + callers}).apply("--strict")
    assert LIST in project.read("load.cc")


@pytest.mark.parametrize(
    ("function", "call"),
    **table(
        holds_log=("void* LoadCatalog(Text p)", "LoadCatalog(name)"),
        holds_error=("void* LoadOrError(Text p)", "LoadOrError(name)"),
        like_a_method_of_strings=("void* Find(Text p)", "Find(name)"),
        in_a_namespace=("void* Get(Text p)", "catalog::Get(name)"),
        through_a_macro=("#define GET(a, b) Get(b)\nvoid* Get(Text p)", "GET(1, name)"),
        through_a_variadic_macro=(
            "#define GET(...) Get(__VA_ARGS__)\nvoid* Get(Text p)",
            "GET(name)",
        ),
        out_of_a_macro=("#define SAME(a) (a)\nvoid* Get(Text p)", "Get(SAME(name))"),
        out_of_a_check=("void* Get(Text p)", "Get(CHECK_NOTNULL(name))"),
        after_a_type_with_a_comma=("void* Get(Map<A, B> m, Text p)", "Get(m, name)"),
        with_an_attribute=("void* Get([[maybe_unused]] Text p)", "Get(name)"),
        with_an_annotation=("void* Get(Text p OPTIONAL)", "Get(name)"),
        in_a_pack=("template <class... A> void* Get(A... p)", "Get(1, name)"),
    ),
)
def test_a_second_loader_is_found_whatever_leads_to_it(project, function, call):
    second = f"{function} {{ return LoadLibrary(p); }}\n"
    callers = f"void* A() {{ return Open(name); }}\nvoid* B() {{ return {call}; }}\n"
    project.write({**FILES, "load.cc": FILES["load.cc"] + second + callers}).apply("--strict")
    assert "return LoadFirstLibrary(p);" in project.read("load.cc")


@pytest.mark.parametrize(
    ("call", "reason"),
    **table(
        loader_in_a_macro=("OPEN(name)", "LoadLibraryA would get a list, and cannot be rewritten"),
        another_name_for_a_loader=("OTHER(name)", "OTHER would get"),
        local_of_a_macro=("TRY(name)", "GetModuleHandleA would get"),
        member_after_a_macro=("OF(name) size()", "would get"),
        outside_macro=("SDK_LOAD(name)", "SDK_LOAD would get"),
        outside_function=("OpenDialogLibrary(name)", "OpenDialogLibrary would get"),
        outside_namespace=("catalog::Get(name)", "Get would get"),
    ),
)
def test_a_list_goes_to_nothing_that_may_load_it_whole(project, call, reason):
    macros = "#define OPEN(x) LoadLibraryA(x)\n#define OTHER LoadLibraryA\n#define OF(x) x.\n"
    macros += "#define TRY(x) do { const char* p = x; GetModuleHandleA(p); } while (0)\n"
    callers = f"void* A() {{ return Open(name); }}\nvoid* B() {{ return {call}; }}\n"
    project.write({**FILES, "load.cc": FILES["load.cc"] + macros + callers})
    assert reason in project.leaves_alone().err


@pytest.mark.parametrize(
    "report",
    [
        "assert(name)",
        'LOG_ERROR("%s", name)',
        "logWarning(name)",
        'DLOG_F(INFO, "%s", name)',
        'qWarning("%s", name)',
        "throw std::invalid_argument(name)",
        'std::basic_string<char> a[2] = {"x", name}',
        "spdlog::info(name)",
        "throw std::runtime_error(name)",
        'SAY("%s", name)',
    ],
)
def test_a_list_may_be_checked_or_printed(project, report):
    macro = "#define SAY(...) do { fprintf(stderr, __VA_ARGS__); } while (0)\n"
    caller = f"void* A() {{\n  {report};\n  return Open(name);\n}}\n"
    project.write({**FILES, "load.cc": FILES["load.cc"] + macro + caller}).apply("--strict")
    assert LIST in project.read("load.cc")


@pytest.mark.parametrize("line", ["// Not static: see name\n", "static auto last = name;\n"])
def test_a_name_that_is_not_static_is_followed_to_other_files(project, line):
    other = HEAD + "extern const char* name;\nvoid* B() { return LoadLibrary(name); }\n"
    caller = "void* A() { return Open(name); }\n"
    project.write({**FILES, "load.cc": FILES["load.cc"] + line + caller, "b.cc": other}).apply()
    assert "return LoadFirstLibrary(name);" in project.read("b.cc")


@pytest.mark.parametrize(
    "code",
    **table(
        after_else="void B() { if (a) g(); else ::LoadLibrary(name); }",
        assigned_under_a_test="void B() { if (a[0]) m = name; LoadLibrary(m); }",
        second_variable='void B() { const char *p = "x", *q = name; LoadLibrary(q); }',
        variable_with_an_attribute="void B() { [[maybe_unused]] auto n = name; LoadLibrary(n); }",
        exported_function="__declspec(dllexport) Text N() { return name; }\n"
        "void B() { LoadLibrary(N()); }",
    ),
)
def test_a_name_is_followed_through_any_statement(project, code):
    project.write(
        {**FILES, "load.cc": f"{FILES['load.cc']}void* A() {{ return Open(name); }}\n{code}\n"}
    )
    project.run("apply", "--strict")
    assert "LoadFirstLibrary" in project.read("load.cc").splitlines()[-1]


@pytest.mark.parametrize(
    "code", ["void B() { char d[260], b[20];", "static char b[20];\nvoid B() {"]
)
def test_a_small_buffer_is_found_wherever_it_is_declared(project, code):
    code += " strcpy(b, name); LoadLibrary(b); }\n"
    assert (
        "may not fit" in project.write({**FILES, "load.cc": HEAD + NAME + code}).leaves_alone().err
    )


def test_a_call_with_a_fixed_name_is_left_alone(project):
    fixed = 'void* Kernel() { return LoadLibrary("kernel32.dll"); }\n'
    project.write({**FILES, "load.cc": FILES["load.cc"] + fixed}).apply()
    assert project.read("load.cc").endswith(fixed)


@pytest.mark.parametrize(
    ("files", "reason"),
    **table(
        no_loader=({"load.cc": NAME}, "no LoadLibrary call"),
        no_definition=({"cuda.cmake": ""}, "no definition of PADDLE_CUDA_BINVER"),
        opaque_value=({"cuda.cmake": DEFINITION.replace("${B}", "")}, "cannot tell"),
        part_is_taken=({"v.h": "#define CUDA_VERSION_MINOR 2\n"}, "already defined"),
        another_use=({"v.cc": "auto v = PADDLE_CUDA_BINVER;\n"}, "is not used here as in"),
        tested=({"v.cc": "#ifdef PADDLE_CUDA_BINVER\n#endif\n"}, "would turn false"),
        tested_later=({"v.cc": "#if A\n#elif defined(PADDLE_CUDA_BINVER)\n#endif\n"}, "turn false"),
        prefixed=({"v.cc": NAME.replace('"curand', 'DIR "curand')}, "joined to the front"),
        no_loader_takes_it=({"load.cc": NAME + LOADER + PROBE}, "GetModuleHandleA would get"),
        fixed_buffer=({"load.cc": NAME.replace("* name", " name[20]") + LOADER}, "may not fit"),
        copied=(
            {
                "load.cc": NAME
                + LOADER.replace("return", "char p[20];\n  strcpy(p, path);\n  return")
            },
            "may not fit",
        ),
        probed_in_the_loader=(
            {
                "load.cc": NAME
                + LOADER.replace("return", "if (GetFileAttributes(path)) return")
                + "void* F() { return Open(name); }\n"
            },
            "GetFileAttributes would get",
        ),
        wide_call=({"load.cc": NAME + LOADER.replace("ry(", "ryW(")}, "cannot be rewritten"),
    ),
)
def test_it_makes_all_three_changes_or_none(project, files, reason):
    assert reason in project.write({**FILES, **files}).leaves_alone().err


def test_path_cannot_take_one_part_alone(project):
    assert "outside PATH" in project.write(FILES).leaves_alone("load.cc").err


def test_a_rule_can_bring_its_own_names_and_template(project):
    rule = """\
[rules.dlls]
kind = "dll-fallback"
template = "open_any.txt"
function = "OpenAny"
versions = { LIB_VERSION = [["MAJOR", "MINOR"], ["MAJOR"]] }
"""
    template = "HMODULE OpenAny(const char* list) { return Each(list, ';'); }\n"
    files = {
        path: text.replace("PADDLE_CUDA_BINVER", "LIB_VERSION") for path, text in FILES.items()
    }
    project.write({**files, "pdrefactor.toml": rule, "open_any.txt": template}).apply()
    assert template + "\n" + LOADER.replace("LoadLibrary", "OpenAny") in project.read("load.cc")
    assert '"curand64_" MAJOR MINOR ".dll;curand64_" MAJOR ".dll"' in project.read("load.cc")


@pytest.mark.parametrize("way", ["absolute", "relative", "link"])
def test_a_template_outside_the_project_is_refused(project, tmp_path, way):
    (private := tmp_path / "private").write_text("LoadFirstLibrary secret\n")
    (project / "link").symlink_to(private)
    name = {"absolute": private, "relative": "../private", "link": "link"}[way]
    rule = f'kind = "dll-fallback"\ntemplate = "{name}"\nversions.V = [["A"]]\n'
    project.write({**FILES, "pdrefactor.toml": f"[rules.r]\n{rule}"})
    assert "lies outside the project" in project.leaves_alone(status=2).err
