"""Small faults in a source file, and how to put one into a running program."""

import ast
import copy
import gc
import sys
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType

OPERATORS = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
COMPARISONS = {
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
_PAIRS = "min:max Min:Max minimum:maximum any:all logical_or:logical_and exp:expm1 log:log1p"
_PAIRS += " erfc:erfi bisect_left:bisect_right abs_upper:abs_lower left:right"
OPPOSITES = {a: b for pair in _PAIRS.split() for a, b in (pair.split(":"), pair.split(":")[::-1])}
_CACHED = type(cache(print))


@dataclass(frozen=True)
class Mutant:
    path: Path
    name: str
    """It stays the same while the line does."""
    lines: range | None
    """A test must run one of these to notice; None at the top level of a module."""
    place: int
    replacement: ast.AST

    def install(self):
        """Swap the code of the functions that are loaded, or else the constant."""
        tree = ast.parse(self.path.read_text(encoding="utf-8"))
        original = list(ast.walk(tree))[self.place]
        owner = next(top for top in tree.body if original in ast.walk(top))
        _Swap(original, ast.copy_location(self.replacement, original)).visit(owner)
        ast.fix_missing_locations(tree)
        if self.lines is None:
            _rebind(owner, self.path)
            return
        codes = {_key(code): code for code in _codes(compile(tree, str(self.path), "exec"))}
        for function in gc.get_objects():
            if isinstance(function, FunctionType):
                function.__code__ = codes.get(_key(function.__code__), function.__code__)


class _Swap(ast.NodeTransformer):
    def __init__(self, original, replacement):
        self.original, self.replacement = original, replacement

    def visit(self, node):
        return self.replacement if node is self.original else self.generic_visit(node)


def _key(code):
    return code.co_filename, code.co_qualname, code.co_firstlineno, code.co_freevars


def _codes(code):
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _codes(constant)


def _our_modules():
    return [vars(module) for name, module in sys.modules.items() if name.startswith("jointrisk.")]


def clear_caches():
    for value in (value for names in _our_modules() for value in names.values()):
        if isinstance(value, _CACHED):
            value.cache_clear()


def _rebind(statement, path):
    ours = _our_modules()
    home = next(names for names in ours if names.get("__file__") == str(path))
    before = dict(home)
    exec(compile(ast.Module([statement], []), str(path), "exec"), home)
    for name, old in before.items():
        for names in ours:
            if home[name] is not old and names.get(name) is old:
                names[name] = home[name]


def _changed(node, **fields):
    node = copy.copy(node)
    vars(node).update(fields)
    return node


def _faults(node):
    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS:
            yield _changed(node, op=OPERATORS[type(op)]())
        case ast.Compare(ops=[op, *rest]):
            yield _changed(node, ops=[COMPARISONS[type(op)](), *rest])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value) | float(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value="left" | "right" as side):
            yield ast.Constant(OPPOSITES[side])
        case ast.Call(func=ast.Name(id="abs") | ast.Attribute(attr="abs"), args=[argument]):
            yield argument
        case ast.Call(func=ast.Name(id=name)) if name in OPPOSITES:
            yield _changed(node, func=ast.Name(OPPOSITES[name], ast.Load()))
        case ast.Attribute(attr=name) if name in OPPOSITES:
            yield _changed(node, attr=OPPOSITES[name])
    if isinstance(node, ast.AugAssign):
        yield ast.Pass()


def _sites(node, statement=None, in_function=False):
    """Yield the nodes that run, with their statement; annotations and `strict=` only check."""
    if in_function or isinstance(statement, ast.Assign):
        yield node, statement, in_function
    for field, value in ast.iter_fields(node):
        skipped = field in ("annotation", "returns", "decorator_list")
        if skipped or (isinstance(node, ast.FunctionDef) and field != "body"):
            continue
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and getattr(child, "arg", "") != "strict":
                inside = in_function or isinstance(node, ast.FunctionDef)
                yield from _sites(
                    child, child if isinstance(child, ast.stmt) else statement, inside
                )


def mutants_of(path):
    source = path.read_text(encoding="utf-8")
    tree, seen = ast.parse(source), Counter()
    places = {node: place for place, node in enumerate(ast.walk(tree))}
    for node, statement, in_function in _sites(tree):
        for replacement in _faults(node):
            line = source.splitlines()[node.lineno - 1].strip()
            name = f"{path.name}: {line}  ::  {ast.unparse(node)} -> {ast.unparse(replacement)}"
            seen[name] += 1
            lines = range(statement.lineno, node.end_lineno + 1) if in_function else None
            yield Mutant(path, name + "'" * (seen[name] - 1), lines, places[node], replacement)
