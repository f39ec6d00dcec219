"""From a formula's text to a tree that holds only what a formula may.

Python's parser sees placeholders, never the names or digits. So `yield` and `return` are ordinary
names, and no literal passes through a float."""

import ast
import re
import threading
from decimal import Decimal
from itertools import accumulate
from typing import Any, cast

from tick.domain import display
from tick.tools.calculator import limits
from tick.tools.calculator.arithmetic import FUNCTIONS, OPERATORS, RANGE, in_range, shifted
from tick.tools.calculator.limits import FormulaError
from tick.tools.calculator.series import STATISTICS

KEYWORDS = frozenset({"if", "else", "and", "or", "not"})
_MANY = limits.FORMULA_LENGTH
_ARGUMENT_COUNTS = {
    **dict.fromkeys(FUNCTIONS, (1, 1)),
    **dict.fromkeys([*STATISTICS, "irr"], (1, _MANY)),
    "round": (1, 2),
    "npv": (2, _MANY),
    "prev": (2, 2),
    "if": (3, 3),
}
_SYNONYMS = {"avg": "mean", "average": "mean"}
_SYMBOLS = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{MULTIPLICATION SIGN}÷", "--*/")
# A percent sign with no operand after it belongs to the number: "5% - fee" is no remainder.
_TOKEN = re.compile(
    r"""(?P<number>(?:\d+(?:_\d+)*\.?\d*|\.\d+)(?:[eE][-+]?\d{1,4})?)(?![\w.])
        (?P<percent>\ ?%(?!\ ?(?:[\d.(]|(?!(?:if|else|and|or)\b)[A-Za-z])))?
      | (?P<name>[A-Za-z]\w{0,99})
      | (?P<operator>\*\*|//|[<>=!]=|[-+*/%(),<>])
      | (?P<other>\S)""",
    re.VERBOSE | re.ASCII,
)
_HINTS = {
    "^": "write ** for a power, not ^",
    "=": "write == to compare; the formula's name is its key, so it needs no =",
    "{": "a {{key}} goes in inputs; use that input's name here",
    "$": "write plain numbers in a formula, or put the amount in inputs",
}
# Early releases of Python 3.11 and 3.12 share the parser's recursion count between threads.
_PARSER = threading.Lock()


def parse(text: str) -> ast.expr:
    if len(text) > limits.FORMULA_LENGTH:
        raise FormulaError(
            "calculation_too_large", f"it is over {limits.FORMULA_LENGTH:,} characters. Split it"
        )
    line = display.printable(text, limits.FORMULA_LENGTH).translate(_SYMBOLS).removeprefix("=")
    pieces, leaves = _placeholders(line)
    depths = accumulate((piece == "(") - (piece == ")") for piece in pieces)
    if max(depths, default=0) > limits.BRACKET_DEPTH:
        raise _too_deep()
    try:
        with _PARSER:
            tree = ast.parse(" ".join(pieces), mode="eval").body
    except SyntaxError:
        raise _invalid("it is not a whole expression. Check its brackets and operators") from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    return _restored(tree, leaves, 1)


def literal(node: ast.expr) -> Decimal | None:
    return cast(Decimal, node.value) if isinstance(node, ast.Constant) else None


def name_of(node: ast.expr) -> str:
    return cast(ast.Name, node).id


def operands(node: ast.expr) -> list[ast.expr]:
    match node:
        case ast.Name() | ast.Constant():
            return []
        case ast.BinOp():
            return [node.left, node.right]
        case ast.Call():
            return node.args
    return [child for child in ast.iter_child_nodes(node) if isinstance(child, ast.expr)]


def _placeholders(line: str) -> tuple[list[str], dict[str, str | Decimal]]:
    pieces: list[str] = []
    leaves: dict[str, str | Decimal] = {}
    for token in _TOKEN.finditer(line):
        if token["other"]:
            stray = display.quoted(line[token.start() :].split()[0])
            raise _invalid(_HINTS.get(token[0], f"{stray} is no number, name or operator"))
        after_operand = bool(pieces) and (pieces[-1] in leaves or pieces[-1] == ")")
        spreadsheet_if = token[0] == "if" and not after_operand
        if token["operator"] or (token[0] in KEYWORDS and not spreadsheet_if):
            pieces.append(token[0])
        else:
            pieces.append(f"_{len(leaves)}")
            leaves[pieces[-1]] = token["name"] or _number(token)
    return pieces, leaves


def _number(token: re.Match[str]) -> Decimal:
    value = shifted(Decimal(token["number"]), -2 if token["percent"] else 0)
    if not in_range(value):
        raise FormulaError("number_out_of_range", RANGE)
    return value


def _restored(node: ast.expr, leaves: dict[str, str | Decimal], depth: int) -> ast.expr:
    """Copy the tree with its names and numbers put back. A kind of node that is not named here
    cannot get through."""
    if depth > limits.OPERATION_DEPTH:
        raise _too_deep()
    parts = [_restored(operand, leaves, depth + 1) for operand in operands(node)]
    match node:
        case ast.Name(id=placeholder):
            leaf = leaves[placeholder]
            return ast.Name(leaf) if isinstance(leaf, str) else ast.Constant(cast(Any, leaf))
        case ast.BinOp(op=op) if type(op) in OPERATORS:
            return ast.BinOp(parts[0], op, parts[1])
        case ast.UnaryOp(op=op):
            return ast.UnaryOp(op, parts[0])
        case ast.BoolOp(op=op):
            return ast.BoolOp(op, parts)
        case ast.Compare(ops=ops):
            return ast.Compare(parts[0], ops, parts[1:])
        case ast.IfExp():
            return ast.IfExp(parts[0], parts[1], parts[2])
        case ast.Call(func=ast.Name(id=placeholder), keywords=[]):
            return _call(leaves[placeholder], parts)
        case ast.Tuple():
            raise _invalid("a comma only separates a function's arguments. Write 1500, not 1,500")
    raise _invalid("it has an operator too many or too few")


def _call(callee: str | Decimal, arguments: list[ast.expr]) -> ast.expr:
    if isinstance(callee, Decimal):
        raise _invalid("write * between a number and a bracket")
    name = _SYNONYMS.get(callee.lower(), callee.lower())
    if name not in _ARGUMENT_COUNTS:
        known = ", ".join(sorted(_ARGUMENT_COUNTS))
        raise FormulaError(
            "unknown_name", f"{display.quoted(callee)} is no function. There are {known}"
        )
    fewest, most = _ARGUMENT_COUNTS[name]
    if not fewest <= len(arguments) <= most:
        count = {fewest: f"{fewest}", _MANY: f"{fewest} or more"}.get(most, f"{fewest} or {most}")
        raise _invalid(f"{name} takes {count} argument{'' if most == 1 else 's'}")
    if name == "if":
        return ast.IfExp(arguments[0], arguments[1], arguments[2])
    return ast.Call(ast.Name(name), arguments, [])


def _invalid(why: str) -> FormulaError:
    return FormulaError("invalid_formula", why)


def _too_deep() -> FormulaError:
    return FormulaError(
        "calculation_too_large",
        f"it nests over {limits.BRACKET_DEPTH} brackets or {limits.OPERATION_DEPTH} operations. "
        "Split it",
    )
