"""Compares a symbol's parameters with a declaration's, though the two are spelled differently."""

from collections.abc import Callable, Sequence
from itertools import pairwise

from refactor.model.type_trees import (
    Fit,
    TypeTree,
    fit_of_types,
    type_tree,
    without_outermost_const,
)
from refactor.model.types import Types
from refactor.rewrites.kernels.exports.declarations import DeclaredSymbol
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.logs.symbols import Symbol


def fit(
    symbol: Symbol, declaration: DeclaredSymbol, types: Types, is_class: Callable[[str], bool]
) -> Fit:
    """Say how well a declaration's parameters fit a symbol's. The worst parameter decides."""
    is_template = declaration.template_parameters is not None
    if symbol.parameters is None:  # a variable, or a function with C linkage
        is_c = declaration.parameters is None or not symbol.scope
        return Fit.EXACT if is_c and not is_template else Fit.NO
    if declaration.parameters is None or len(symbol.parameters) != len(declaration.parameters):
        return Fit.NO
    if symbol.is_const != declaration.is_const or (symbol.arguments is not None) != is_template:
        return Fit.NO
    arguments = dict(
        zip(declaration.template_parameters or (), symbol.arguments or (), strict=False)
    )

    def tree_of(words: Sequence[str], namespace: Namespace) -> TypeTree:
        canonical = types.canonical(words, namespace, declaration.item.end)
        return without_outermost_const(type_tree(canonical))

    def fit_of_parameter(demangled: Words, declared: Words) -> Fit:
        is_dependent = any(word in arguments and sign == "::" for word, sign in pairwise(declared))
        if is_dependent or "decltype" in declared:
            return Fit.PERHAPS  # what `T::type` or `decltype(...)` stands for is not worked out
        filled = [part for word in declared for part in arguments.get(word, (word,))]
        # A demangled name is fully qualified, so it is looked up from the global namespace.
        wanted, given = (
            tree_of(demangled, namespace=()),
            tree_of(filled, declaration.item.namespace),
        )
        return fit_of_types(wanted, given, is_class)

    return min(map(fit_of_parameter, symbol.parameters, declaration.parameters), default=Fit.EXACT)
