"""A lower bound on the distance of 128 cases at once, from one byte per value.

Numba's own loops widen bytes to 64 bits and lose the gain, so this states the vector operations
directly. LLVM maps them to whatever the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 128
#: The byte of an unknown value; known ones run from 0 to `TOP`.
GAP, TOP = 255, 254
#: Squares are shifted by this many bits, to fit 16-bit sums.
SQUARE_SHIFT = 5

_BYTE, _WORD, _INT = ir.IntType(8), ir.IntType(16), ir.IntType(32)
_BYTES, _WORDS = ir.VectorType(_BYTE, LANES), ir.VectorType(_WORD, LANES // 2)


def _splat(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(
        vector(ir.Undefined), builder.trunc(value, vector.element), _INT(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, vector.count)(None))


def _saturating(builder: Any, operation: str, left: Any, right: Any) -> Any:
    vector = left.type
    name = f"llvm.{operation}.sat.v{vector.count}i{vector.element.width}"
    signature = ir.FunctionType(vector, [vector, vector])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, name), [left, right]
    )


def _make(squared: bool) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block, plan, numbers, steps, limit, out = arguments
        plan = builder.inttoptr(plan, _INT.as_pointer())
        sums = [cgutils.alloca_once(builder, _WORDS) for _ in range(2)]
        for total in sums:
            builder.store(_WORDS(None), total)

        def add_column(step: Any, is_number: bool) -> None:
            start = builder.mul(step, step.type(4))
            column, *settings = (
                builder.load(builder.gep(plan, [builder.add(start, step.type(i))]))
                for i in range(4)
            )
            first, second, gap = (_splat(builder, setting, _BYTES) for setting in settings)
            offset = builder.mul(builder.zext(column, step.type), step.type(LANES))
            address = builder.inttoptr(builder.add(block, offset), _BYTES.as_pointer())
            stored = builder.load(address, align=1)
            if is_number:
                below = _saturating(builder, "usub", first, stored)
                term = builder.or_(below, _saturating(builder, "usub", stored, second))
            else:
                term = builder.select(
                    builder.icmp_unsigned("!=", stored, first), second, _BYTES(None)
                )
            term = builder.select(builder.icmp_unsigned("==", stored, _BYTES(GAP)), gap, term)
            pairs = builder.bitcast(term, _WORDS)
            halves = builder.and_(pairs, _WORDS(255)), builder.lshr(pairs, _WORDS(8))
            for total, half in zip(sums, halves, strict=True):
                if squared:
                    half = builder.lshr(builder.mul(half, half), _WORDS(SQUARE_SHIFT))
                builder.store(_saturating(builder, "uadd", builder.load(total), half), total)

        with cgutils.for_range(builder, numbers) as loop:
            add_column(loop.index, is_number=True)
        with cgutils.for_range(builder, steps, start=numbers) as loop:
            add_column(loop.index, is_number=False)

        out = builder.inttoptr(out, _WORDS.as_pointer())
        masks = []
        for half, total in enumerate(sums):
            bounds = builder.load(total)
            builder.store(bounds, builder.gep(out, [_INT(half)]), align=2)
            within = builder.icmp_unsigned("<=", bounds, _splat(builder, limit, _WORDS))
            masks.append(builder.bitcast(within, ir.IntType(64)))
        return context.make_tuple(builder, signature.return_type, masks)

    def bound_block(
        typing: Any, block: Any, plan: Any, numbers: Any, steps: Any, limit: Any, out: Any
    ) -> Any:
        """Bound a block of cases, and give masks of the even and odd ones within `limit`.

        `block`, `plan` and `out` are addresses. The plan has four int32 for each of its `steps`,
        numbers first: (column, query - 1, query + 1, gap's cost) for a number, and (column, query,
        mismatch's cost, gap's cost) for a category. `out` takes the even cases' bounds, then the
        odd ones'.
        """
        return types.UniTuple(types.uint64, 2)(*[types.int64] * 6), emit

    return intrinsic(bound_block)


bound_block, bound_block_squared = _make(squared=False), _make(squared=True)
