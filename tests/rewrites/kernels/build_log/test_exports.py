import pytest

from tests.rewrites.kernels.build_log.support import mend
from tests.support import execute, succeed, table

# Each @ is a place where a mark must go.
API = '#pragma once\n#define LIB_API __attribute__((visibility("default")))\n'
OPENING = '#include <cstddef>\n#include "api.h"\nLIB_API void Other();\n'
GNU = "main.o:main.cc:(.text+0x1c): undefined reference to `{}'\n"
C_FUNCTION = (
    'void Caller(float);\nextern "C" @int cfun();',
    "void Caller(float) {}\nint cfun() {}",
)
CALLER = '"void __cdecl Caller(float)" (?Caller@@YAXM@Z)'
FUNCTION = ("@void Caller(float);", "void Caller(float) {}")


@pytest.mark.parametrize(
    ("code", "log"),
    **table(
        chinese=(
            C_FUNCTION,
            f"LNK2019: 无法解析的外部符号 __imp_cfun\uff0c该符号在函数 {CALLER} 中被引用",
        ),
        chinese_in_its_code_page=(
            C_FUNCTION,
            f"LNK2019: 无法解析的外部符号 __imp_cfun\uff0c该符号在函数 {CALLER} 中被引用".encode(
                "gbk"
            ),
        ),
        french=(
            C_FUNCTION,
            f"LNK2019: symbole externe non résolu cfun référencé dans la fonction {CALLER}",
        ),
        german=(
            C_FUNCTION,
            (
                "LNK2019: Verweis auf nicht aufgelöstes externes Symbol "
                f'"_cfun" in Funktion "{CALLER}".'
            ),
        ),
        japanese=(
            FUNCTION,
            f'1>LNK2019: 未解決の外部シンボル "{CALLER}" が関数 main で参照されました',
        ),
        german_ld=(FUNCTION, "a.cc:(.text+0x1): undefinierter Verweis auf »Caller(float)«"),
        chinese_ld=(FUNCTION, "a.cc:(.text+0x1): 对\u2018Caller(float)\u2019未定义的引用"),
        apple=(
            C_FUNCTION,
            'Undefined symbols for architecture arm64:\n  "_cfun", referenced from:\n',
        ),
        new_apple=(FUNCTION, "ld: Undefined symbols:\n  Caller(float), referenced from:\n"),
        size_of_32_bits=(
            ("@void Fit(size_t);\nvoid Fit(float);", "void Fit(size_t) {}"),
            'LNK2019: unresolved external symbol "void __cdecl Fit(unsigned int)" (?Fit@@YAXI@Z)',
        ),
        inline_namespace=(
            ("namespace a { inline namespace v3 { @int F(); } }", "int a::F() { return 1; }"),
            GNU.format("a::v3::F()"),
        ),
        namespace_by_macro=(
            ("#define OPEN namespace a {\nOPEN\nstruct B { @int F(); };\n}", "int a::B::F() {}"),
            GNU.format("a::B::F()"),
        ),
        friend=(
            ("class A { friend @int F(A&); };\n@int F(A&);", "int F(A&) { return 1; }"),
            GNU.format("F(A&)"),
        ),
        variable=(("@extern int total;", "int total = 1;"), GNU.format("total")),
        conversion=(
            ("struct A { @operator int() const; };", "A::operator int() const { return 1; }"),
            GNU.format("A::operator int() const"),
        ),
        named_like_an_operator=(
            ("@int operator_count();", "int operator_count() { return 1; }"),
            GNU.format("operator_count()"),
        ),
        parameter_named_override=(
            ("struct S { @void g(bool override); };", "void S::g(bool) {}"),
            GNU.format("S::g(bool)"),
        ),
        second_variable=(("@extern int one, two;", "int one, two;"), GNU.format("two")),
    ),
)
def test_a_symbol_gets_the_macro_of_its_neighbours(project, code, log):
    header, source = OPENING + code[0] + "\n", f'#include "lib.h"\n{code[1]}\n'
    project.write({"api.h": API, "lib.h": header.replace("@", ""), "lib.cc": source})
    assert "1 changed and not compiled, 0 left" in mend(project, log, "--strict").err
    assert project.read("lib.h") == header.replace("@", "LIB_API ")


def test_a_shared_library_links_and_the_rest_is_accounted_for(project):
    def link(calls):
        project.write({"main.cc": f'#include "lib.h"\nint Far();\nint main() {{ {calls} }}\n'})
        flags = ["-fvisibility=hidden", "-fPIC", "-shared"]
        succeed(["g++", *flags, "lib.cc", "-o", "../liba.so"], project.root)
        return execute(["g++", "main.cc", "../liba.so", "-o", "../main"], project.root)

    api = '#define PUBLIC(type) __attribute__((visibility("default"))) type\n'
    header = api + "PUBLIC(int) One();\nconst char *Two();\nint Never();\n"
    source = '#include "lib.h"\nint One() { return 1; }\nconst char *Two() { return ""; }\n'
    project.write({"lib.h": header, "lib.cc": source})
    run = mend(project, link("Two(); Never();").stderr + GNU.format("cblas_dot").encode())
    assert "Never(): it is declared, but never defined" in run.err
    assert "3 unresolved symbols and 0 errors: 1 changed and not compiled, 2 left" in run.err
    assert project.read("lib.h") == header.replace("const char *Two", "PUBLIC(const char *) Two")
    assert link("Two();").status == 0


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("[100%] Built target a\n", "names 0 unresolved symbols and 0 errors"),
        (GNU.format("F()"), "nothing around it is exported"),
        ("nvlink error   : Undefined reference to '_Z1Fv' in 'a.o'\n", "device link is missing"),
        ("lib.cc:1:5: error: expected ';'\n", "it is about no conversion"),
    ],
)
def test_a_log_with_nothing_to_mend_exits_1(project, log, cause):
    files = {
        "lib.h": "int F();\n#define PT_DECLARE_THREAD(a) a\n",
        "lib.cc": "int F() { return 1; }\n",
    }
    before = project.write(files).files()
    assert (cause in mend(project, log, status=1).err, project.files()) == (True, before)


def test_a_rules_own_macro_wins(project):
    rule = '[rules.own]\nkind = "export"\nmacro = "OWN_API"\n'
    header = '#ifdef _WIN32\n#include "api.h"\n#endif\nLIB_API void Other();\n@int F();\n'
    project.write({"api.h": API + "#define OWN_API\n", "lib.h": header.replace("@", "")})
    project.write({"lib.cc": "int F() { return 1; }\n", "pdrefactor.toml": rule})
    assert "1 changed" in mend(project, GNU.format("F()"), "--strict").err
    assert project.read("lib.h") == header.replace("@", "OWN_API ")


def test_a_constructor_after_a_macros_call_gets_the_mark_itself(project):
    header = OPENING + "class Foo {\n public:\n  NO_COPY(Foo)\n  @Foo();\n  LIB_API void g();\n};\n"
    project.write({"api.h": API, "lib.h": header.replace("@", "")})
    mend(project.write({"lib.cc": '#include "lib.h"\nFoo::Foo() {}\n'}), GNU.format("Foo::Foo()"))
    assert project.read("lib.h") == header.replace("@", "LIB_API ")


def test_braces_in_a_default_are_no_body(project):
    project.write({"api.h": API, "lib.h": OPENING + "int Run(int n = {});\n"})
    assert "never defined" in mend(project, GNU.format("Run(int)"), status=1).err


@pytest.mark.parametrize("linker", ["", "/usr/bin/arm-linux-gnueabihf-ld: "])
def test_a_class_is_marked_at_its_extern_template(project, linker):
    header = (
        OPENING + "template <class T> struct V { void f(); };\nextern template struct V<int>;\n"
    )
    source = '#include "lib.h"\ntemplate <class T> void V<T>::f() {}\ntemplate struct V<int>;\n'
    files = {"api.h": API, "lib.h": header, "lib.cc": source}
    project.write(files | {"main.cc": '#include "lib.h"\nint main() { V<int>().f(); }\n'})
    mend(project, linker + GNU.format("V<int>::f()"), "--strict")
    flags = ["-fvisibility=hidden", "-fPIC", "-shared", "-Werror"]
    succeed(["g++", *flags, "lib.cc", "-o", "../liba.so"], project.root)
    succeed(["g++", "main.cc", "../liba.so", "-o", "../main"], project.root)


def test_a_clients_own_extern_template_is_not_marked(project):
    header = OPENING + "template <class T> struct V { void f(); };\n"
    source = '#include "lib.h"\ntemplate <class T> void V<T>::f() {}\ntemplate struct V<int>;\n'
    main = '#include "lib.h"\nextern template struct V<int>;\nint main() { V<int>().f(); }\n'
    project.write({"api.h": API, "lib.h": header, "lib.cc": source, "main.cc": main})
    mend(project, GNU.format("V<int>::f()"), "--strict")
    assert "struct LIB_API V<int>" in project.read("lib.cc") and project.read("main.cc") == main


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("BEGIN", "END"),
        ("BEGIN_INLINE", "END END"),
        ("OPEN(lib)", "END"),
        ("namespace lib {\n__BEGIN_DECLS\n__END_DECLS", "}"),
    ],
)
def test_a_mark_goes_after_a_macro_that_opens_a_scope(project, opening, closing):
    macros = "#include <sys/cdefs.h>\n#define BEGIN namespace lib {\n#define END }\n"
    macros += "#define BEGIN_INLINE BEGIN inline namespace v1 {\n#define OPEN(n) namespace n {\n"
    header = f"{OPENING}{macros}{opening}\n@int h();\n{closing}\n"
    source = f'#include "lib.h"\n{opening}\nint h() {{ return 0; }}\n{closing}\n'
    project.write({"api.h": API, "lib.h": header.replace("@", ""), "lib.cc": source})
    mend(project, GNU.format("lib::v1::h()" if "INLINE" in opening else "lib::h()"))
    assert project.read("lib.h") == header.replace("@", "LIB_API ")
    succeed(["g++", "-fsyntax-only", "lib.cc"], project.root)


@pytest.mark.parametrize(
    "declaration",
    **table(
        outside_type_on_its_own_line="@BOOL\nWINAPI\nh();",
        either_may_be_the_type="SDK_STATUS @SDK_CALL h();",
        before_a_reserved_type="G_BEGIN_DECLS\n@struct _Object* h();",
        macro_with_attribute_and_type="#define RESULT [[nodiscard]] char*\n@RESULT h();",
        before_a_calling_convention="#define CALL\n@BOOL CALL h();",
        outside_result_type="@SDK_STATUS const* h();",
        outside_template="@SDK::LIST<int> h();",
        as_its_neighbour_has_it="LIB_API SDK_STATUS SDK_CALL g();\n@SDK_STATUS SDK_CALL h();",
        after_a_macro_for_an_attribute="#define PURE [[nodiscard]]\nPURE @int h();",
        after_a_pragma='#define QUIET _Pragma("GCC diagnostic push")\nQUIET\n@int h();',
        after_a_linkage='#define EXTERN_C extern "C"\nEXTERN_C @int h();',
        after_an_attribute="G_BEGIN_DECLS\n[[nodiscard]] @int h();",
    ),
)
def test_a_mark_stands_where_the_declaration_starts(project, declaration):
    header = f"{OPENING}{declaration}\n"
    project.write({"api.h": API, "lib.h": header.replace("@", ""), "lib.cc": "int h() {}\n"})
    mend(project, GNU.format("h()"))
    assert project.read("lib.h") == header.replace("@", "LIB_API ")


GNU_MARK = '__attribute__((visibility("default")))'
STANDARD_MARK = '[[gnu::visibility("default")]]'


def write_with_outside_macro(project, mark, meaning, declaration):
    """Write a header that needs a mark, and a definition of its SDK_WORD that only g++ sees."""
    closing = "}" * meaning.count("{")
    project.write(
        {
            "../sdk/sdk.h": f"#define SDK_WORD {meaning}\ntypedef int SDK_INT;\n",
            "lib.h": f"#include <sdk.h>\n#define LIB_API {mark}\nLIB_API void Other();\n"
            f"{declaration};\n{closing}\n",
            "lib.cc": f'#include "lib.h"\n{declaration} {{ return 0; }}\n{closing}\n',
        }
    )


def is_exported(project):
    flags = ["-I../sdk", "-fvisibility=hidden", "-fPIC", "-shared", "-Werror=attributes"]
    succeed(["g++", *flags, "lib.cc", "-o", "../liba.so"], project.root)
    return "Wanted" in succeed(["nm", "-D", "../liba.so"], project.root).out


@pytest.mark.parametrize("meaning", ['extern "C++"', 'extern "C++" {', "const", "[[nodiscard]]"])
@pytest.mark.parametrize("rest", [" char* Wanted()", "\nchar* Wanted()", " SDK_INT* Wanted()"])
def test_a_mark_is_right_whatever_an_outside_macro_means(project, meaning, rest):
    write_with_outside_macro(project, GNU_MARK, meaning, f"SDK_WORD{rest}")
    mend(project, GNU.format("Wanted()"))
    assert is_exported(project)


@pytest.mark.parametrize("meaning", ['extern "C++" {', "const"])
def test_a_mark_that_must_come_first_waits_for_an_outside_macros_header(project, meaning):
    write_with_outside_macro(project, STANDARD_MARK, meaning, "SDK_WORD\nchar* Wanted()")
    assert "SDK_WORD" in mend(project, GNU.format("Wanted()"), status=1).err
    mend(project, GNU.format("Wanted()"), "-I", "../sdk")
    assert is_exported(project)


@pytest.mark.parametrize(
    "mark", [STANDARD_MARK, f'extern "C++" {GNU_MARK}', f"SDK_LINKAGE {GNU_MARK}"]
)
def test_a_mark_that_must_come_first_precedes_an_outside_type(project, mark):
    write_with_outside_macro(project, mark, "", "SDK_INT SDK_WORD Wanted()")
    sdk = project.read("../sdk/sdk.h") + '#define SDK_LINKAGE extern "C++"\n'
    project.write({"../sdk/sdk.h": sdk})
    assert "SDK_INT" in mend(project, GNU.format("Wanted()"), status=1).err
    mend(project, GNU.format("Wanted()"), "-I", "../sdk")
    assert is_exported(project)
