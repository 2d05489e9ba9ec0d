"""The symbols in which a model's expressions are written."""

from sympy import And, Eq, Expr, Mul, Rational, Symbol
from sympy.logic.boolalg import Boolean

from jointrisk.model import Column, Model, as_written

TIME = Symbol("t", real=True)
LANDMARK = Symbol("s", nonnegative=True)
HORIZON = Symbol("Delta", nonnegative=True)


def exact(number: float) -> Rational:
    """Return the rational number that a float stands for."""
    return Rational(*as_written(number).as_integer_ratio())


class Notation:
    """Hands out the symbols of one model, and remembers what each stands for."""

    def __init__(self, model: Model, symbolic: bool) -> None:
        self._model, self._symbolic = model, symbolic
        self._counts: dict[str, int] = {}
        self.meanings: dict[Symbol, str] = {}
        self.parameters: dict[Symbol, Rational] = {}
        """The fitted value of each parameter's symbol; empty when numbers stand in their place."""
        self.constants: dict[Symbol, Expr] = {}
        """Irrational numbers: the weights in natural splines, and the logs of knots."""
        effects = range(1, model.effect_count + 1)
        self.effects = tuple(self._symbol("b", f"random effect {i}", real=True) for i in effects)
        self.versus = tuple(self._symbol("v", f"b_{i} in a comparison", real=True) for i in effects)
        self.covariates = {
            (name, index): self._symbol("w", f"column {index + 1} of {name}", real=True)
            for name, covariate in model.covariates.items()
            for index in range(covariate.width)
        }

    def parameter(self, letter: str, meaning: str, value: float, **assumptions: bool) -> Expr:
        """Return a new real symbol for a fitted parameter, or its exact value."""
        if not self._symbolic:
            return exact(value)
        symbol = self._symbol(letter, meaning, real=True, **assumptions)
        self.parameters[symbol] = exact(value)
        return symbol

    def constant(self, meaning: str, value: Expr) -> Expr:
        """Return a rational number as it is, and a new symbol for any other."""
        if value.is_Rational:
            return value
        symbol = self._symbol("Q", meaning, real=True)
        self.constants[symbol] = value
        return symbol

    def covariate_product(self, column: Column) -> Expr:
        return Mul(*(self.covariates[factor] for factor in column.covariates))

    def has_level(self, covariate: str, level: str) -> Boolean:
        """Return the condition on a category's columns; the first level has none of its own."""
        first, *later = self._model.levels(covariate)
        columns = [self.covariates[covariate, index] for index in range(len(later))]
        if level == first:
            return And(*(Eq(column, 0) for column in columns))
        return Eq(columns[later.index(level)], 1)

    def _symbol(self, letter: str, meaning: str, **assumptions: bool) -> Symbol:
        # Numbered, because a user's names could clash with ours or break LaTeX.
        self._counts[letter] = self._counts.get(letter, 0) + 1
        symbol = Symbol(f"{letter}_{self._counts[letter]}", **assumptions)
        self.meanings[symbol] = meaning
        return symbol
