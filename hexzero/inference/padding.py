"""Fills batches out to a few shapes, since a device keeps something for each that it sees."""

import dataclasses

import numpy as np

from hexzero.graphs.batch import Buffers, GraphBatch

SMALL_BATCH = 4096  # nodes


def bucket(count: int, steps: int) -> int:
    """Rounds up to one of `steps` sizes in each doubling, so that few shapes ever occur."""
    count = max(count, 64)
    unit = (1 << (count.bit_length() - 1)) // steps
    return -(-count // unit) * unit


def padded_shape(graphs: int, nodes: int) -> tuple[int, int]:
    """Padding a small batch costs nothing, since it cannot fill the device anyway."""
    return bucket(graphs + graphs // 8 + 1, 1), bucket(nodes, 8 if nodes > SMALL_BATCH else 2)


def pad(buffers: Buffers, graphs: int, nodes: int, shape: tuple[int, int]) -> GraphBatch:
    """Fills a written batch out to `shape` with unlinked nodes, shared among the spare graphs.

    Graphs are pooled side by side, so one large spare graph would keep all the others waiting.
    """
    _, neighbors, node_graph, node_ptr = buffers.arrays
    spare = shape[0] - graphs
    starts = nodes + np.arange(spare + 1) * (shape[1] - nodes) // spare
    neighbors[nodes : shape[1]] = -1
    node_graph[nodes : shape[1]] = np.repeat(np.arange(graphs, shape[0]), np.diff(starts))
    node_ptr[graphs : shape[0] + 1] = starts
    width = bucket(int(np.diff(node_ptr[: shape[0] + 1]).max()), 2)
    return dataclasses.replace(buffers.batch.head(*shape), width=width)
