"""One package for each kind of rule: a pure function from a project to findings."""

from importlib import import_module

from refactor.rewrites.kind import RuleKind

# Rules from the command line run in this order.
_PACKAGES = (
    "retire",
    "rename",
    "guards",
    "pattern",
    "kernels.instantiations.new_type",
    "kernels.exports",
    "kernels.instantiations.registered",
    "kernels.casts",
    "kernels.casts.conversions",
    "kernels.dll_fallback",
    "kernels.build_log",
)
KINDS: dict[str, RuleKind] = {
    kind.name: kind for kind in (import_module(f"{__name__}.{name}").KIND for name in _PACKAGES)
}
