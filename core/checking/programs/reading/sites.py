"""The places in a program at which a value is computed."""

import ast
from dataclasses import dataclass, field
from functools import cached_property

from backprop_playground.core.checking.programs.reading.source import SourceText


@dataclass(eq=False)
class CodeSite:
    """An expression, an assignment that changes something in place, or a loop."""

    source: SourceText
    node: ast.expr | ast.stmt
    statement: ast.stmt
    scope: tuple[ast.ClassDef | ast.FunctionDef, ...]  # outermost first
    operands: list[int] = field(default_factory=list)
    spread: bool = False  # if it is a list, its numbers are used
    is_root: bool = False  # the whole of its statement's value

    @cached_property
    def text(self) -> str:
        return ast.unparse(self.node)

    @cached_property
    def operation(self) -> str:
        """Such as "Sub", or the last word of what is called or looked up, such as "dot"."""
        node = self.node.func if isinstance(self.node, ast.Call) else self.node
        if isinstance(node, ast.BinOp | ast.AugAssign | ast.UnaryOp):
            return type(node.op).__name__
        if isinstance(node, ast.Attribute):
            return node.attr
        called = isinstance(self.node, ast.Call) and isinstance(node, ast.Name)
        return ast.unparse(node) if called else type(node).__name__

    @cached_property
    def is_variable(self) -> bool:
        return isinstance(self.node, ast.Name | ast.Attribute | ast.Subscript)

    @property
    def function(self) -> str:
        return ".".join(it.name for it in self.scope)

    @property
    def target(self) -> str:
        """What its statement assigns to."""
        if isinstance(self.statement, ast.Assign):
            return ast.unparse(self.statement.targets[0])
        if isinstance(self.statement, ast.AugAssign | ast.AnnAssign):
            return ast.unparse(self.statement.target)
        return ""


SITES: list[CodeSite] = []  # instrumented code refers to them by position


def own_site(name: str) -> int:
    """For a value that our own calls show to the watcher."""
    node = ast.Constant(name, lineno=1, col_offset=0)
    SITES.append(CodeSite(OURS, node, ast.Expr(node, lineno=1, col_offset=0), ()))
    return len(SITES) - 1


OURS = SourceText("", "")
OUTPUT, UPSTREAM, GIVEN = map(own_site, ("output", "upstream", "given"))
LOSS, STATED_LOSS = map(own_site, ("the loss", "the objective"))
