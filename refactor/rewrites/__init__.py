"""One package for each kind of rule: a pure function from a project to findings."""

from collections.abc import Iterator, Mapping
from importlib import import_module

from refactor.rewrites.kind import RuleKind

# Each kind's name, with its package. Rules from the command line run in this order.
_PACKAGES = {
    "retire": "retire",
    "rename": "rename",
    "guards": "guards",
    "pattern": "pattern",
    "new-type": "kernels.instantiations.new_type",
    "export": "kernels.exports",
    "instantiate": "kernels.instantiations.registered",
    "cast-functor": "kernels.casts",
    "conversions": "kernels.casts.conversions",
    "dll-fallback": "kernels.dll_fallback",
    "build-log": "kernels.build_log",
}


class _Kinds(Mapping[str, RuleKind]):
    """The kinds of rule by name. Each is imported when it is asked for, as the hook needs few."""

    def __getitem__(self, name: str) -> RuleKind:
        kind: RuleKind = import_module(f"{__name__}.{_PACKAGES[name]}").KIND
        return kind

    def __iter__(self) -> Iterator[str]:
        return iter(_PACKAGES)

    def __len__(self) -> int:
        return len(_PACKAGES)


KINDS: Mapping[str, RuleKind] = _Kinds()
