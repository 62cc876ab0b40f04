"""The graph operations as Triton kernels. triton_ops.py launches them.

Activations are [nodes, channels] and contiguous. Sums are in float32 and in a fixed order, with no
atomics. A tile's sides must be powers of two, so 96 output channels are a WIDE tile of 64 and a
NARROW one of 32, which share one gather.
"""

import triton
import triton.language as tl

INTERPRETED = tl.constexpr(triton.knobs.runtime.interpret)
DEGREE = tl.constexpr(6)
TAPS = tl.constexpr(7)
RESIDUAL, BIAS, RELU = tl.constexpr(1), tl.constexpr(2), tl.constexpr(4)


@triton.jit
def _dot(left: tl.tensor, right: tl.tensor, total: tl.tensor) -> tl.tensor:
    if INTERPRETED:  # the interpreter would multiply bf16's bits as integers
        left, right = left.to(tl.float32), right.to(tl.float32)
    return tl.dot(left, right, total)


@triton.jit
def _sources(neighbors: tl.tensor, rows: tl.tensor, tap: tl.tensor, end: tl.tensor) -> tl.tensor:
    """The row that each of `rows` reads at a tap: itself, then its neighbours. -1 for none."""
    linked = tl.load(neighbors + rows * DEGREE + tap - 1, (rows < end) & (tap > 0), other=-1)
    return tl.where((rows < end) & (tap == 0), rows, linked)


@triton.jit
def _finish(
    total: tl.tensor,
    bias: tl.tensor,
    residual: tl.tensor,
    out: tl.tensor,
    places: tl.tensor,
    inside: tl.tensor,
    finish: tl.tensor,
) -> None:
    if finish & RESIDUAL:
        total += tl.load(residual + places, inside, other=0.0).to(tl.float32)
    if finish & BIAS:
        total += tl.load(bias)[None, :]
    if finish & RELU:
        total = tl.where(total < 0, 0.0, total)  # unlike a maximum, this keeps NaN
    tl.store(out + places, total.to(out.dtype.element_ty), inside)


# `finish` is not a constant, so that a network needs one compilation and not three.
@triton.jit(do_not_specialize=["nodes", "finish"])
def convolve(
    x: tl.tensor,
    neighbors: tl.tensor,
    weight: tl.tensor,  # [7, CHANNELS, CHANNELS]
    bias: tl.tensor,  # float32
    residual: tl.tensor,
    out: tl.tensor,
    nodes: tl.tensor,
    finish: tl.tensor,  # the sum of whichever of RESIDUAL, BIAS and RELU follow the product
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    DEPTH: tl.constexpr,
    WIDE: tl.constexpr,
    NARROW: tl.constexpr,
) -> None:
    """The grid is (blocks of ROWS nodes, tiles of output channels)."""
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)
    first = tl.program_id(1) * (WIDE + NARROW)
    depth, columns = tl.arange(0, DEPTH), first + tl.arange(0, WIDE)
    total = tl.zeros((ROWS, WIDE), tl.float32)
    if NARROW > 0:
        last_columns = first + WIDE + tl.arange(0, NARROW)
        last_total = tl.zeros((ROWS, NARROW), tl.float32)
    # One loop over taps and input channels, so that loads run ahead across taps too.
    STEPS: tl.constexpr = CHANNELS // DEPTH
    for step in range(TAPS * STEPS):
        source = _sources(neighbors, rows, step // STEPS, nodes)[:, None]
        inputs = (step % STEPS * DEPTH + depth)[None, :]
        gathered = tl.load(x + source * CHANNELS + inputs, source >= 0, other=0.0)
        matrix = weight + (step * DEPTH + depth)[:, None] * CHANNELS
        total = _dot(gathered, tl.load(matrix + columns[None, :]), total)
        if NARROW > 0:
            last_total = _dot(gathered, tl.load(matrix + last_columns[None, :]), last_total)
    starts, inside = rows[:, None] * CHANNELS, rows[:, None] < nodes
    places = starts + columns[None, :]
    _finish(total, bias + columns, residual, out, places, inside, finish)
    if NARROW > 0:
        last_places, last_bias = starts + last_columns[None, :], bias + last_columns
        _finish(last_total, last_bias, residual, out, last_places, inside, finish)


@triton.jit(do_not_specialize=["nodes", "span"])
def weight_gradient(
    x: tl.tensor,
    neighbors: tl.tensor,
    grad: tl.tensor,
    parts: tl.tensor,  # [spans, 7, CHANNELS, CHANNELS] float32, for the caller to sum
    nodes: tl.tensor,
    span: tl.tensor,
    CHANNELS: tl.constexpr,
    ROWS: tl.constexpr,
    INPUTS: tl.constexpr,
    WIDE: tl.constexpr,
    NARROW: tl.constexpr,
) -> None:
    """The grid is (7 taps for each tile of INPUTS channels, tiles of outputs, spans of nodes)."""
    tap, part = tl.program_id(0) % TAPS, tl.program_id(2)
    inputs = tl.program_id(0) // TAPS * INPUTS + tl.arange(0, INPUTS)
    first = tl.program_id(1) * (WIDE + NARROW)
    columns = first + tl.arange(0, WIDE)
    total = tl.zeros((INPUTS, WIDE), tl.float32)
    if NARROW > 0:
        last_columns = first + WIDE + tl.arange(0, NARROW)
        last_total = tl.zeros((INPUTS, NARROW), tl.float32)
    end = tl.minimum(nodes, (part + 1) * span)
    for start in range(part * span, end, ROWS):
        rows = start + tl.arange(0, ROWS)
        source = _sources(neighbors, rows, tap, end)[:, None]
        present = (source >= 0) & (inputs[None, :] < CHANNELS)
        gathered = tl.trans(tl.load(x + source * CHANNELS + inputs[None, :], present, other=0.0))
        grads, inside = grad + rows[:, None] * CHANNELS, rows[:, None] < end
        total = _dot(gathered, tl.load(grads + columns[None, :], inside, other=0.0), total)
        if NARROW > 0:
            last_grads = tl.load(grads + last_columns[None, :], inside, other=0.0)
            last_total = _dot(gathered, last_grads, last_total)
    matrix = parts + ((part * TAPS + tap) * CHANNELS + inputs[:, None]) * CHANNELS
    tl.store(matrix + columns[None, :], total, inputs[:, None] < CHANNELS)
    if NARROW > 0:
        tl.store(matrix + last_columns[None, :], last_total, inputs[:, None] < CHANNELS)


@triton.jit(do_not_specialize=["nodes"])
def activation_gradient(
    grad_out: tl.tensor,
    out: tl.tensor,
    grad: tl.tensor,  # of the sum before the ReLU, and so of the residual
    bias_parts: tl.tensor,  # [blocks, channels] float32, for the caller to sum
    nodes: tl.tensor,
    channels: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The grid is (blocks of ROWS nodes, tiles of channels)."""
    rows = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    places = rows * channels + columns[None, :]
    inside = (rows < nodes) & (columns[None, :] < channels)
    passed = tl.load(grad_out + places, inside, other=0.0).to(tl.float32)
    passed = tl.where(tl.load(out + places, inside, other=0.0).to(tl.float32) <= 0, 0.0, passed)
    tl.store(grad + places, passed.to(grad.dtype.element_ty), inside)
    sums = bias_parts + tl.program_id(0) * channels + columns
    tl.store(sums, tl.sum(passed, 0), columns < channels)


@triton.jit
def pool(
    x: tl.tensor,
    node_ptr: tl.tensor,
    out: tl.tensor,  # [graphs, 2 * channels] float32: means, then maxima
    channels: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The grid is (graphs, tiles of channels)."""
    graph = tl.program_id(0)
    begin, end = tl.load(node_ptr + graph), tl.load(node_ptr + graph + 1)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    top = total + tl.where(end > begin, float("-inf"), 0.0)
    for start in range(begin, end, ROWS):
        rows = start + tl.arange(0, ROWS)[:, None]
        inside = (rows < end) & (columns[None, :] < channels)
        values = tl.load(x + rows * channels + columns[None, :], inside, other=0.0).to(tl.float32)
        total += values
        top = tl.where(inside, tl.maximum(top, values), top)
    means = out + graph * 2 * channels + columns
    tl.store(means, tl.sum(total, 0) / tl.maximum(end - begin, 1), columns < channels)
    tl.store(means + channels, tl.max(top, 0), columns < channels)


@triton.jit
def pool_gradient(
    x: tl.tensor,
    node_ptr: tl.tensor,
    out: tl.tensor,
    grad_out: tl.tensor,
    grad: tl.tensor,
    channels: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """Nodes that tie for a maximum share its gradient. The grid is that of `pool`."""
    graph = tl.program_id(0)
    begin, end = tl.load(node_ptr + graph), tl.load(node_ptr + graph + 1)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    means, wanted = graph * 2 * channels + columns, columns < channels
    top = tl.load(out + means + channels, wanted, other=0.0)[None, :]
    ties = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(begin, end, ROWS):
        rows = start + tl.arange(0, ROWS)[:, None]
        places, inside = rows * channels + columns[None, :], (rows < end) & wanted[None, :]
        at_top = tl.load(x + places, inside, other=0.0).to(tl.float32) == top
        ties += tl.where(inside & at_top, 1.0, 0.0)
    of_mean = tl.load(grad_out + means, wanted, other=0.0) / tl.maximum(end - begin, 1)
    of_top = tl.load(grad_out + means + channels, wanted, other=0.0)
    of_top /= tl.maximum(tl.sum(ties, 0), 1.0)
    for start in range(begin, end, ROWS):
        rows = start + tl.arange(0, ROWS)[:, None]
        places, inside = rows * channels + columns[None, :], (rows < end) & wanted[None, :]
        at_top = tl.load(x + places, inside, other=0.0).to(tl.float32) == top
        shares = of_mean[None, :] + tl.where(at_top, of_top[None, :], 0.0)
        tl.store(grad + places, shares.to(grad.dtype.element_ty), inside)
