"""Compares a symbol's parameters with a declaration's, though the two are spelled differently."""

from collections.abc import Callable
from itertools import pairwise

from refactor.model.type_trees import Fit, fit_of_types, type_tree, without_outermost_const
from refactor.model.types import Types
from refactor.rewrites.kernels.exports.declarations import DeclaredSymbol
from refactor.syntax.logs.symbols import Symbol


def fit(
    symbol: Symbol, declaration: DeclaredSymbol, types: Types, is_class: Callable[[str], bool]
) -> Fit:
    """Say how well a declaration's parameters fit a symbol's. The worst parameter decides."""
    if symbol.parameters is None:  # a variable, or a function with C linkage
        is_c = declaration.parameters is None or not symbol.scope
        return Fit.EXACT if is_c and declaration.template_parameters is None else Fit.NO
    if (
        declaration.parameters is None
        or len(symbol.parameters) != len(declaration.parameters)
        or symbol.is_const != declaration.is_const
        or (symbol.arguments is None) != (declaration.template_parameters is None)
    ):
        return Fit.NO
    values = dict(zip(declaration.template_parameters or (), symbol.arguments or (), strict=False))
    offset, namespace, fits = declaration.item.end, declaration.item.namespace, [Fit.EXACT]
    for wanted, declared in zip(symbol.parameters, declaration.parameters, strict=True):
        filled = [part for word in declared for part in values.get(word, (word,))]
        # What `decltype(...)` or `T::type` stands for cannot be worked out here.
        if "decltype" in declared or any(
            word in values and following == "::" for word, following in pairwise(declared)
        ):
            fits.append(Fit.PERHAPS)
            continue
        one, other = (
            type_tree(types.canonical(words, scope, offset))
            for words, scope in ((wanted, ()), (filled, namespace))
        )
        fits.append(
            fit_of_types(without_outermost_const(one), without_outermost_const(other), is_class)
        )
    return min(fits)
