import pytest

from refactor.verify.toolchain import wine_environment
from tests.support import execute, succeed, table

MACROS = """\
#pragma once
#ifdef BUILDING
#define PADDLE_API __declspec(dllexport)
#else
#define PADDLE_API __declspec(dllimport)
#endif
#define OTHER_API PADDLE_API
"""
# Each @ is a place where a mark may go.
HEADER = """\
#pragma once
#include <cstdint>
#include <map>
#include <string>
#include <vector>
#include "macros.h"
namespace lib {
struct Tensor;
enum class Mode { kA };
using Names = std::vector<std::string>;
@void Scale(int n);
@void Scale(const float n = 1, const char* const name = "a, b");
@void Scale(int64_t n);
@void Scale(Mode mode);
[[nodiscard]] @std::string Join(const Names& names, std::map<int, Tensor*> more);
@std::string Join(Names& names, std::map<int, Tensor*> more);
template <typename T, typename Context = int>
@void Fill(const Context& ctx, T* out);
@extern int count;
class Block {
 public:
  @explicit Block(int size);
  @~Block();
  @int size();
  @int size() const;
  @bool operator<(const Block&) const;
  @static Block* root;
  struct Inner {
    @void Run(void);
  };
};
class OTHER_API Whole { public: void Run(); };
void Vague(Handle h);
void Vague(Stream s);
}
extern "C" @int lib_open(const char* path);
"""
STRING = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
GNU = "main.o:main.cc:(.text+0x1c): undefined reference to `{}'\n"
MSVC = '3>a.obj : error LNK2019: unresolved external symbol "{}" (?x@@Z) '
MSVC += 'referenced in function "int __cdecl Scale(int)" (?y@@Z) [C:\\a.vcxproj]\r\n'


def marked(number=None):
    pieces = HEADER.split("@")
    return "".join(piece + "PADDLE_API " * (n == number) for n, piece in enumerate(pieces))


def export(project, log):
    project.write({"macros.h": MACROS, "lib.h": marked(), "../link.log": log})
    return project.apply("--select", "export", "--link-errors", "../link.log")


@pytest.mark.parametrize(
    ("log", "number"),
    **table(
        overload=(GNU.format("lib::Scale(int)") * 2, 0),
        defaults=(GNU.format("lib::Scale(float, char const*)"), 1),
        long_on_linux=(GNU.format("lib::Scale(long)"), 2),
        long_on_windows=(MSVC.format("__declspec(dllimport) void __cdecl lib::Scale(__int64)"), 2),
        enumeration=(MSVC.format("void __cdecl lib::Scale(enum lib::Mode)"), 3),
        alias=(
            GNU.format(
                f"lib::Join[abi:cxx11](std::vector<{STRING}, std::allocator<{STRING} > > const&, "
                "std::map<int, lib::Tensor*, std::less<int>, "
                "std::allocator<std::pair<int const, lib::Tensor*> > >)"
            ),
            4,
        ),
        template=(
            "ld.lld: error: undefined symbol: void lib::Fill<float, lib::Tensor>(lib::Tensor "
            "const&, float*)\n>>> referenced by a.cc\n",
            6,
        ),
        variable=(MSVC.format("int lib::count").replace("2019", "2001"), 7),
        constructor=(MSVC.format("public: __cdecl lib::Block::Block(int)"), 8),
        destructor=(GNU.format("lib::Block::~Block()"), 9),
        mangled=(GNU.format("__imp__ZN3lib5Block4sizeEv"), 10),
        const=(MSVC.format("public: int __cdecl lib::Block::size(void)const "), 11),
        operator=(GNU.format("lib::Block::operator<(lib::Block const&) const"), 12),
        static_member=(MSVC.format("public: static class lib::Block * lib::Block::root"), 13),
        nested=(
            "2026-01-01T00:00:00Z \x1b[1;31m" + GNU.format("lib::Block::Inner::Run()\x1b[0m"),
            14,
        ),
        c=(
            "a.obj : error LNK2019: unresolved external symbol __imp_lib_open referenced in "
            "function main",
            15,
        ),
        utf16=(MSVC.format("void __cdecl lib::Scale(int)").encode("utf-16"), 0),
        chinese=(
            'a.obj : error LNK2019: 无法解析的外部符号 "void __cdecl lib::Scale(int)" (?S@@Z)',
            0,
        ),
    ),
)
def test_the_right_declaration_is_marked(project, log, number):
    assert export(project, log).err == ""
    assert project.read("lib.h") == marked(number)


@pytest.mark.parametrize(
    ("symbol", "cause"),
    [
        ("cblas_sgemm", "it is foreign"),
        ("other::Scale(int)", "it is foreign"),
        ("lib::Whole::Run()", "already exported through its class"),
        ("lib::Vague(void*)", "it is ambiguous"),
        ("lib::Scale(double)", "no declaration has these parameters"),
        ("__cudaRegisterLinkedBinary_5a1_4_a_cu_9", "the device link is missing"),
        ("vtable for lib::Block", "a class as a whole"),
    ],
)
def test_a_symbol_that_is_left_is_named(project, symbol, cause):
    assert cause in export(project, GNU.format(symbol)).err
    assert project.read("lib.h") == marked()


def test_a_log_with_no_symbol_is_an_error_and_no_log_changes_nothing(project):
    project.write({"macros.h": MACROS, "lib.h": marked()}).leaves_alone("--strict")
    run = project.run("apply", "--link-errors", "-", stdin=b"error: ld returned 1\n")
    assert (run.status, "names no unresolved symbol" in run.err) == (2, True)


KERNEL = {
    "macros.h": MACROS + "#define PD_REGISTER_KERNEL(...) static void Unused()\n",
    "sign.h": "#pragma once\nnamespace phi {\nstruct CPUContext {};\n"
    "template <typename T, typename Context>\nvoid SignKernel(const Context& ctx, T* x);\n"
    "int Version();\n}\n",
    "sign.cc": '#include "macros.h"\n#include "sign.h"\nnamespace phi {\nPADDLE_API int other;\n'
    "template <typename T, typename Context>\n"
    "void SignKernel(const Context&, T* x) { *x = *x > 0; }\n"
    "int Version() { return 2; }\n}\n"
    "PD_REGISTER_KERNEL(sign, CPU, ALL_LAYOUT, phi::SignKernel, float, int) {}\n",
    "main.cc": '#include <cstdio>\n#include "sign.h"\nint main() {\n  int x = 7;\n'
    '  phi::SignKernel(phi::CPUContext(), &x);\n  std::printf("%d %d", x, phi::Version());\n}\n',
}


def test_one_command_leads_from_a_real_linkers_log_to_a_dll_that_links(project, need):
    mingw = [need("mingw"), "-static"]

    def link():
        succeed([*mingw, "-DBUILDING", "-shared", "sign.cc", "-o", "../sign.dll"], project.root)
        return execute([*mingw, "main.cc", "../sign.dll", "-o", "../main.exe"], project.root)

    project.write(KERNEL)
    failure = link()
    assert failure.status == 1
    run = project.run("apply", "--strict", "--link-errors", "-", stdin=failure.stderr)
    assert (run.status, link().status) == (0, 0), run.text
    assert execute([need("wine"), "../main.exe"], project.root, wine_environment()).out == "1 2"
