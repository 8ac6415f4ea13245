import pytest

from tests.support import execute, table

RENAME = ("--rename", "PT_A=PD_LONGER")
AWKWARD = table(
    crlf=("a.h", b"x\r\nPT_A\r\ny\r\n"),
    mixed_endings=("a.h", b"x\nPT_A\r\ny\rPT_A\n"),
    gbk=("a.h", b"// \xc4\xe3\xba\xc3\nPT_A\n"),
    utf16=("a.h", "\ufeffx\r\nPT_A\r\n".encode("utf-16-le")),
    byte_order_mark=("a.h", b"\xef\xbb\xbfPT_A\n"),
    no_final_newline=("a.h", b"x\nPT_A"),
    unchanged_last_line=("a.h", b"PT_A\nx"),
    many_hunks=("a.h", b"".join(b"PT_A\n" + b"x\n" * gap for gap in range(12))),
    looks_like_a_patch=("a.h", b"-- PT_A\n++ b\n\\ No\n"),
    space=("my dir/a b.h", b"PT_A\n"),
    accent=("é/ü.h", b"PT_A\n"),
    quote_and_tab=('a"\tb.h', b"PT_A\n"),
)


@pytest.mark.parametrize(("path", "content"), **AWKWARD)
def test_git_applies_the_dry_run_to_the_same_bytes(project, need, path, content):
    need("git")
    patch = project.write({path: content}).commit().leaves_alone("--dry-run", *RENAME).stdout
    assert execute(["git", "apply"], project.root, stdin=patch).status == 0
    patched = project.files()
    project.write({path: content}).apply(*RENAME)
    assert project.files() == patched != {path: content}


def test_the_patch_of_the_whole_pack_applies_from_the_top_of_the_repository(project):
    project.copy_fixtures().commit()
    patch = project.run("apply", "..", "--dry-run", folder="phi").stdout
    assert execute(["git", "apply"], project.root, stdin=patch).status == 0
    patched = project.files()
    project.git("checkout", ".")
    project.apply()
    assert project.files() == patched


@pytest.mark.parametrize(
    ("attributes", "content"),
    **table(
        utf16=("working-tree-encoding=UTF-16LE-BOM", "\ufeffé\nPT_A\n".encode("utf-16-le")),
        latin1=("working-tree-encoding=latin1 eol=crlf", b"// \xe9\r\nPT_A\r\n"),
        ident=("ident", b"// $Id$\nPT_A\n"),
        crlf=("text eol=crlf", b"x\r\nPT_A\r\n"),
    ),
)
def test_git_applies_it_to_a_file_that_git_converts(project, attributes, content):
    project.write({".gitattributes": f"*.h {attributes}\n", "a.h": content}).commit()
    (project / "a.h").unlink()
    project.git("checkout", "a.h")
    objects = project.git("count-objects")
    patch = project.leaves_alone("--dry-run", *RENAME).stdout
    assert project.git("count-objects") == objects
    assert execute(["git", "apply"], project.root, stdin=patch).status == 0
    assert "+PD_LONGER" in (patched := project.git("diff"))
    project.git("checkout", "a.h")
    project.apply(*RENAME)
    assert project.git("diff") == patched
