"""Matrix products: which of the ways to take, and how to share a large one between cores."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from backprop_playground.core.compiled import team
from backprop_playground.core.compiled.linked import Linked, call_at
from backprop_playground.core.compiled.memory import Matrix
from backprop_playground.core.compiled.products import sparse
from backprop_playground.core.compiled.products.panels import (
    SMALL,
    WORTH_PACKING,
    in_panels,
    start_of,
    transposed_panels,
)
from backprop_playground.core.compiled.products.tiles import SPAN, dotted_rows, weighted_rows
from backprop_playground.core.compiled.turning import turning_cost
from backprop_playground.core.compiled.values import (
    Value,
    Variable,
    either,
    loop,
    smaller,
    when,
    where,
)

WORTH_PLANNING, WORTH_SHARING = 200_000, 1_500_000  # multiply-adds
# Turning a transposed factor round pays only from this many rows on. Short dot products waste
# the most, and a result that is narrower than a register gains the least.
ROWS_IF_SHORT, ROWS_IF_LONG, ROWS_IF_NARROW = 8, 32, 1024
LONG = 128


def affine(inputs: Matrix, weights: Matrix, biases: Matrix, out: Matrix) -> None:
    product(inputs, weights.flipped(), replace(biases, row_step=out.rows.like(0)), out)


def matmul(left: Matrix, right: Matrix, out: Matrix) -> None:
    if out.transposed or (left.transposed and right.transposed):
        raise TypeError("a compiled product takes one transposed factor at most")
    product(left, right, replace(out, rows=out.rows.like(0)), out)


def each(turn_left: bool, turn_right: bool) -> Callable[[Matrix, Matrix, Value, Matrix], None]:
    def block(stack: Matrix, i: Value, blocks: Value, turn: bool = False) -> Matrix:
        rows = stack.rows // blocks
        part = stack.part(i * rows, rows, 0, stack.columns)
        return part.flipped() if turn else part

    def body(left: Matrix, right: Matrix, blocks: Value, out: Matrix) -> None:
        for i in loop(0, blocks):
            factors = block(left, i, blocks, turn_left), block(right, i, blocks, turn_right)
            matmul(*factors, block(out, i, blocks))

    return body


def product(*operands: Matrix) -> None:
    """out = start + left · right. Only dot products add in another order, and sizes choose them."""
    left, right, _, out = operands
    work = out.size * left.columns
    way = where(work < WORTH_PLANNING, in_panels.address(out), cheapest.address(out))
    if right.transposed:
        enough = where(left.columns > LONG, work.like(ROWS_IF_LONG), ROWS_IF_SHORT)
        enough = where(out.columns < out.width, ROWS_IF_NARROW, enough)
        dots = where(work < WORTH_SHARING, dotted_rows.address(out), many_dots.address(out))
        way = where(out.rows < enough, dots, way)
    else:
        is_one_panel = (out.columns <= SPAN * out.width) & (right.size <= SMALL)
        way = where(is_one_panel, weighted_rows.address(out), way)
    call_at(way, operands)


@Linked
def many_dots(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    operands = left, right, start, out
    shared = partial(in_parts, dotted_rows.address(out), out.rows.like(out.width), *operands)
    either(team.is_at_hand(), shared, partial(dotted_rows, *operands))


@Linked
def cheapest(left: Matrix, right: Matrix, start: Matrix, out: Matrix) -> None:
    """Costs are counted in multiply-adds of whole registers."""
    operands = left, right, start, out
    straight = cost_in_panels(left, right)
    transposed = cost_in_panels(right.flipped(), left.flipped())
    transposed += turning_cost(out) * (1 + smaller(start.rows, 1))
    is_shared = (out.size * left.columns >= WORTH_SHARING) & team.is_at_hand()

    way, span = Variable(in_panels.address(out)), Variable(out.rows.like(SPAN))
    with when((transposed < straight) & ~is_shared):  # each part would turn all of `left`
        way.value = transposed_panels.address(out)
    with when(sparse.cost(left, right) < smaller(straight, transposed)):
        way.value, span.value = sparse.sparse_panels.address(out), out.rows.like(sparse.SPAN)
    shared = partial(in_parts, way.value, span.value * out.width, *operands)
    either(is_shared, shared, partial(call_at, way.value, operands))


def cost_in_panels(left: Matrix, right: Matrix) -> Value:
    return left.size * right.registers_in_a_row + where(right.is_turned, turning_cost(right), 0)


def in_parts(
    way: Value, grain: Value, left: Matrix, right: Matrix, start: Matrix, out: Matrix
) -> None:
    """In parts of the result's columns, each a multiple of `grain`, or else of its rows.

    The rows of a weight gradient are units, as the columns of the sums are. Cut by units, each
    core meets the same weights all through a step.
    """
    by_units = left.is_turned & (out.rows >= WORTH_PACKING * team.size())
    by_columns = ~by_units & (out.columns > grain) & (out.rows < 4 * out.columns)
    height = where(by_units, out.rows.parts(team.size()), team.part_of(out.rows, 24))
    height = where(by_columns, out.rows, height)
    width = where(by_columns, team.part_of(out.columns, grain), out.columns)

    def part(i: Value) -> tuple[Matrix, ...]:
        top, column = where(by_columns, 0, i * height), where(by_columns, i * width, 0)
        return (
            left.part(top, height, 0, left.columns),
            right.part(0, right.rows, column, width),
            start_of(start, top, height, column, width),
            out.part(top, height, column, width),
        )

    team.share(way, where(by_columns, out.columns.parts(width), out.rows.parts(height)), part)
