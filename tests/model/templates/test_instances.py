"""The table of what is instantiated: its types, its backends and its gaps."""

import pytest

from refactor.model.templates.census import Census
from refactor.model.templates.instances import (
    Instance,
    instances_of,
    missing_instances,
    with_backends,
)
from tests.model.support import model_of
from tests.support import table


def read(code, flags=()):
    return instances_of(Census(model_of({"a.cc": code})).instances("a.cc"), flags)


def rows(text):
    """Make instances of lines such as `gpu/a.cu n::F float,GPU`."""
    made = []
    for row in text.split(" / "):
        path, name, listed = row.split()
        *namespace, template = name.split("::")
        types = tuple(listed.split(","))
        meanings = tuple(f"the type {word}" for word in types)
        made.append(Instance(template, types, meanings, path, 0, tuple(namespace)))
    return made


@pytest.mark.parametrize(
    ("code", "types"),
    **table(
        spelled=(
            "template void F<int, 2>(int); / template void F<char, 3>(long);",
            ["int 2", "char 3"],
        ),
        declared_only=(
            "extern template void F<int>(int); / template void F<char>(char);",
            ["char"],
        ),
        deduced=(
            "template void F(const int* a, int); / template void F(char& b, int);",
            ["int", "char"],
        ),
        deduced_twice=(
            "template void F(int, int); / template void F(char, char);",
            ["int", "char"],
        ),
        two_deduced=("template void F(int, A); / template void F(char, B);", ["int A", "char B"]),
        wrapped=("template void F(V<int>); / template void F(V<V<char>>);", ["int", "V<char>"]),
        wrapped_unlike=(
            "template void F(V<int>); / template void F(W<int>);",
            ["V<int>", "W<int>"],
        ),
        wrapped_in_part=("template void F(V<int>); / template void F(VV);", ["V<int>", "VV"]),
        member_of_wrapper=(
            "template void F(V<int>::A); / template void F(V<char>);",
            ["V<int>::A", "V<char>"],
        ),
        overloads=(
            "template void F(int); / template void F(char); / template void F(A, int); / "
            "template void F(A, long);",
            ["int", "char", "int", "long"],
        ),
        member=("template void A<int>::F(int); / template void A<char>::F(char);", ["int", "char"]),
        member_template=(
            "template void A<int>::F(long); / template void A<int>::F(char);",
            ["int long", "int char"],
        ),
        qualified=("template void n::F<int>(A); / template void n::F<int>(B);", ["int", "int"]),
        qualified_and_deduced=("template void n::F(A); / template void n::F(B);", ["A", "B"]),
    ),
)
def test_an_instantiation_shows_its_arguments(code, types):
    assert [" ".join(instance.types) for instance in read(code)] == types


def test_an_instance_knows_its_template_its_namespace_and_its_place():
    code = "using real = float; / namespace a { "
    code += "template void b::A<real>::F(); template class C<float>; }"
    member, of_class = read(code)
    assert (member.template, member.namespace, member.path) == ("A::F", ("a", "b"), "a.cc")
    assert (of_class.template, of_class.namespace) == ("C", ("a",))
    assert member.offset == len("using real = float;\nnamespace a { ")
    assert member.meanings == of_class.meanings


def test_a_template_whose_type_the_build_sets_has_no_gaps():
    code = "template void F<REAL>(); / template void F<@T@>(); / template void F<int>();"
    assert [i.is_set_by_build for i in read(code, flags={"REAL"})] == [True, True, False]
    listed = with_backends(rows("cpu/a F int / cpu/a F char / gpu/a F int"))
    assert missing_instances(listed)
    assert not missing_instances([listed[0]._replace(is_set_by_build=True), *listed[1:]])


@pytest.mark.parametrize(
    ("listed", "backends"),
    **table(
        tag_of_each_file=(
            "a F int,x::CPU,A / a F char,x::CPU,B / b F int,GPU,A",
            ["CPU: int A", "CPU: char B", "GPU: int A"],
        ),
        first_argument=("a F CPU,A / a F CPU,B / b F GPU,A", ["CPU: A", "CPU: B", "GPU: A"]),
        tag_before_namespace=(
            "a m::F A,CPU / a m::F B,CPU / b n::F A,GPU",
            ["CPU: A", "CPU: B", "GPU: A"],
        ),
        one_instance_in_each_file=("a F A,CPU / b F B,GPU", [": A CPU", ": B GPU"]),
        one_tag=("a F A,CPU / a F B,CPU / b F A,CPU", [": A CPU", ": B CPU", ": A CPU"]),
        numbers_are_no_tags=("a F A,1 / a F B,1 / b F A,2", ["A: 1", "B: 1", "A: 2"]),
        truths_are_no_tags=(
            "a F 1,true / a F 2,true / b F 1,false",
            [": 1 true", ": 2 true", ": 1 false"],
        ),
        only_argument=("a F A / a F A / b F B", [": A", ": A", ": B"]),
        namespaces=(
            "a n::cpu::F int / a n::gpu::x::F char / a n::F int",
            ["cpu: int", "gpu: char", ": int"],
        ),
        namespaces_before_folders=("x/a cpu::F int / y/a gpu::F int", ["cpu: int", "gpu: int"]),
        folders=(
            "l/cpu/m/a F int / l/gpu/a F int / l/gpu/a F char",
            ["cpu: int", "gpu: int", "gpu: char"],
        ),
        folders_that_divide_a_list=(
            "x/a F int / y/a F char / y/b F char",
            [": int", ": char", ": char"],
        ),
        tag_within_a_file=("a F int,CPU / a F int,GPU", ["CPU: int", "GPU: int"]),
        four_tags=("a F 1,A / a F 1,B / a F 1,C / a F 1,D", ["A: 1", "B: 1", "C: 1", "D: 1"]),
        five_classes=(
            "a F 1,A / a F 1,B / a F 1,C / a F 1,D / a F 1,E",
            [": 1 A", ": 1 B", ": 1 C", ": 1 D", ": 1 E"],
        ),
        one_class=("a F 1,A / a F 2,A", [": 1 A", ": 2 A"]),
        two_lists_of_classes=("a F A,X / a F B,Y", [": A X", ": B Y"]),
        overloads=("a F 1,A / a F 1,B,2", [": 1 A", ": 1 B 2"]),
        each_template_by_itself=("cpu/a F int / gpu/a G int", [": int", ": int"]),
    ),
)
def test_backends_are_told_apart_by_their_surest_sign(listed, backends):
    found = with_backends(rows(listed))
    assert [f"{i.backend}: {' '.join(i.types)}" for i in found] == backends
    assert [i.meanings for i in found] == [tuple(f"the type {t}" for t in i.types) for i in found]


def test_a_registered_backend_stays():
    first, second = rows("cpu/a F int / gpu/a F int")
    listed = [first._replace(backend="CPU"), second]
    assert with_backends(listed) == listed


@pytest.mark.parametrize(
    ("listed", "gaps"),
    **table(
        none=("cpu/a F int / gpu/a F int", []),
        one=("cpu/a F int / cpu/a F char / gpu/b F int", ["gpu/b char: cpu has it, char like int"]),
        the_other_way=(
            "cpu/a F int / gpu/b F int / gpu/b F char",
            ["cpu/a char: gpu has it, char like int"],
        ),
        once_for_two_others=(
            "a/a F int / a/a F char / b/a F int / b/a F char / c/a F int",
            ["c/a char: a has it, char like int"],
        ),
        after_the_last_sibling=(
            "cpu/a F 1 / cpu/a F 2 / cpu/a F 3 / gpu/a F 1 / gpu/b F 2",
            ["gpu/b 3: cpu has it, 3 like 2"],
        ),
        each_with_its_own_half=(
            "cpu/a F int / cpu/a F c::half / gpu/a F int / gpu/a F g::half",
            [],
        ),
        an_overload=("cpu/a F 1 / cpu/a F 1,2 / gpu/a F 1", []),
        twice_the_same_exchange=(
            "cpu/a F 1,1 / cpu/a F 2,2 / gpu/a F 1,1",
            ["gpu/a 2,2: cpu has it, 2 like 1"],
        ),
        half_an_exchange=("cpu/a F 1,1 / cpu/a F 2,1 / gpu/a F 1,1", ["gpu/a 2,1: cpu has it"]),
        the_other_argument_stays=(
            "cpu/a F 1,5 / cpu/a F 2,5 / gpu/a F 1,5",
            ["gpu/a 2,5: cpu has it, 2 like 1"],
        ),
        two_exchanges=(
            "cpu/a F 1,2 / cpu/a F 5,6 / cpu/a F 3,4 / gpu/a F 1,2 / gpu/b F 5,6",
            ["gpu/a 3,4: cpu has it"],
        ),
    ),
)
def test_a_backend_lacks_what_another_has(listed, gaps):
    assert list(map(described, missing_instances(with_backends(rows(listed))))) == gaps


def described(gap):
    like = f", {gap.like[0]} like {gap.like[1]}" if gap.like else ""
    return f"{gap.path} {','.join(gap.types)}: {gap.cause}{like}"


def test_an_alias_fills_a_gap_between_backends():
    *listed, alias = rows("cpu/a F int / cpu/a F float / gpu/a F int / gpu/a F real")
    assert not missing_instances(
        with_backends([*listed, alias._replace(meanings=listed[1].meanings)])
    )


@pytest.mark.parametrize(
    ("having", "lacking", "gaps"),
    [
        (3, 1, []),
        (4, 1, ["x/L0 half: the folder's other 4 templates have it, half like int"]),
        (6, 1, ["x/L0 half: the folder's other 6 templates have it, half like int"]),
        (6, 2, []),
        (5, 0, []),
    ],
)
def test_a_template_lacks_what_all_others_of_its_folder_have(having, lacking, gaps):
    listed = [f"x/H{n} H{n} {name}" for n in range(having) for name in ("int", "half")]
    listed += [f"x/L{n} L{n} int" for n in range(lacking)]
    listed += ["y/a Elsewhere int", "x/a Pair int,int"]
    assert list(map(described, missing_instances(rows(" / ".join(listed))))) == gaps
