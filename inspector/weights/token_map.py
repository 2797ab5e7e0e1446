"""A map of the whole vocabulary, on which tokens with similar rows lie near one another.

It is a graph layout in the manner of UMAP: each token is drawn toward its neighbours, and pushed away from tokens
taken at random. The first two principal axes would hold only a few percent of the variance, and show one blob.
Islands on the map mean something, and distances between them little.
"""

import numpy as np
from numpy.typing import NDArray

from inspector.engine.arrays import Indices
from inspector.progress import Progress, Work
from inspector.weights.embeddings import Embeddings, unit
from inspector.weights.number_types import Floats

Points = NDArray[np.complex64]  # A complex number is a point, so that moving it is one operation.

_AXES = 128
_FITTED_ROWS = 8192  # from which the axes are found
_NEIGHBOURS = 10
_CELLS_SEARCHED = 3  # A token's neighbours are sought in this many of the cells nearest to it.
_CELL_ROUNDS = 4
_PART_ROWS = 4096
_ROUNDS = 250
_PUSHES = 3  # from random tokens, for each pull toward a neighbour
_MOST_MOVE = 4  # of one push
_START_RADIUS = 4


def token_map(embeddings: Embeddings) -> Work[Floats]:
    """Return x and y for each row. They are NaN for one that has no token, or is zero or damaged."""
    chance = np.random.default_rng(0)
    ids = np.flatnonzero(embeddings.is_comparable)
    places = np.full((embeddings.table.rows, 2), np.nan, np.float32)
    if len(ids) < 2:
        places[ids] = 0
        return places
    vectors = yield from _reduced(embeddings, ids, chance)
    neighbours = yield from _neighbour_graph(vectors, chance)
    points = yield from _laid_out(vectors, neighbours, chance)
    places[ids] = np.column_stack([points.real, points.imag])
    return places


def _reduced(embeddings: Embeddings, ids: Indices, chance: np.random.Generator) -> Work[Floats]:
    """Project the centred rows onto their main axes, the widest first."""
    yield Progress("Finding the main axes", 0, 0)
    sample = np.sort(chance.choice(ids, min(_FITTED_ROWS, len(ids)), replace=False))
    directions = unit(embeddings.table.take(sample.tolist()) - embeddings.mean)
    # A few steps of power iteration find the space of the main axes, at a fraction of a full decomposition's cost.
    axes = chance.standard_normal((directions.shape[1], min(_AXES, directions.shape[1])), np.float32)
    for _ in range(3):
        yield Progress("Finding the main axes", 0, 0)
        axes = np.linalg.qr(directions.T @ (directions @ axes)).Q
    projected = directions @ axes
    axes = axes @ np.linalg.eigh(projected.T @ projected).eigenvectors[:, ::-1]
    del directions

    vectors = np.empty((len(ids), axes.shape[1]), np.float32)
    projected_mean = embeddings.mean @ axes
    for start, rows in embeddings.blocks():
        yield Progress("Projecting the rows", start, embeddings.table.rows, "rows")
        first, last = np.searchsorted(ids, [start, start + len(rows)])
        wanted = rows if last - first == len(rows) else rows[ids[first:last] - start]
        vectors[first:last] = unit(wanted @ axes - projected_mean)
    return vectors


def _centres(vectors: Floats, chance: np.random.Generator) -> Floats:
    """Divide the space into cells by k-means, on a sample."""
    count = int(np.sqrt(len(vectors)) * 2)
    sample = vectors[chance.choice(len(vectors), min(count * 40, len(vectors)), replace=False)]
    centres = sample[:count].copy()
    for _ in range(_CELL_ROUNDS):
        nearest = (sample @ centres.T).argmax(axis=1)
        np.add.at(centres, nearest, sample)
        centres = unit(centres)
    return centres


def _nearest_cells(vectors: Floats, centres: Floats) -> Work[Indices]:
    """Return each vector's nearest cells, the nearest first."""
    cells = np.empty((len(vectors), min(_CELLS_SEARCHED, len(centres))), np.intp)
    for start in range(0, len(vectors), _PART_ROWS):
        yield Progress("Sorting the tokens into cells", start, len(vectors), "rows")
        cosines = vectors[start : start + _PART_ROWS] @ centres.T
        for rank in range(cells.shape[1]):
            best = cosines.argmax(axis=1)
            cells[start : start + _PART_ROWS, rank] = best
            cosines[np.arange(len(best)), best] = -np.inf
    return cells


def _by_cell(cells: Indices, count: int) -> list[Indices]:
    """Return for each cell the vectors that list it."""
    order = np.argsort(cells, axis=None, kind="stable")
    ends = np.cumsum(np.bincount(cells.ravel(), minlength=count))
    return np.split(order // cells.shape[1], ends[:-1])


def _neighbour_graph(vectors: Floats, chance: np.random.Generator) -> Work[Indices]:
    """Find each vector's neighbours among those that have its own cell as one of their nearest."""
    centres = _centres(vectors, chance)
    cells = yield from _nearest_cells(vectors, centres)
    members = _by_cell(cells[:, :1], len(centres))
    nearby = _by_cell(cells, len(centres))
    neighbours = np.empty((len(vectors), _NEIGHBOURS), np.int32)
    for number, (own, candidates) in enumerate(zip(members, nearby, strict=True)):
        yield Progress("Finding neighbours", number, len(centres), "cells")
        # Many equal rows would fill one cell, and comparing them all would take their number squared.
        if len(candidates) > _PART_ROWS:
            candidates = chance.choice(candidates, _PART_ROWS, replace=False)
        for start in range(0, len(own), _PART_ROWS):
            part = own[start : start + _PART_ROWS]
            neighbours[part] = _nearest_among(vectors, part, candidates)
    return neighbours


def _nearest_among(vectors: Floats, own: Indices, candidates: Indices) -> Indices:
    """Where there are too few candidates, they are repeated."""
    cosines = vectors[own] @ vectors[candidates].T
    cosines[own[:, None] == candidates] = -np.inf
    count = max(min(_NEIGHBOURS, len(candidates) - 1), 1)
    best = np.argpartition(-cosines, count - 1, axis=1)[:, :count]
    return candidates[best[:, np.arange(_NEIGHBOURS) % count]]


def _squared(offsets: Points) -> Floats:
    return offsets.real**2 + offsets.imag**2


def _laid_out(vectors: Floats, neighbours: Indices, chance: np.random.Generator) -> Work[Points]:
    """Start from the two main axes, and move every point at once in each round, by less and less."""
    count = len(vectors)
    points = (vectors[:, 0] + 1j * vectors[:, 1 % vectors.shape[1]]).astype(np.complex64)
    points *= _START_RADIUS / max(float(np.abs(points).mean()), 1e-9)
    # Shifting one shuffled order pairs each point with another at random, far sooner than drawing anew.
    shuffled = chance.permutation(count)
    by_rank = np.ascontiguousarray(neighbours.T)
    for number in range(_ROUNDS):
        yield Progress("Laying out the map", number, _ROUNDS, "rounds")
        rate = np.float32(1 - number / _ROUNDS)
        partners = by_rank[number % _NEIGHBOURS]
        toward = points[partners] - points
        moves = toward / (1 + _squared(toward))
        # The neighbour is pulled as well. Otherwise a group would chase its own leader off the map.
        np.subtract.at(moves, partners, moves.copy())
        strangers = points[shuffled]
        for shift in chance.integers(count, size=_PUSHES):
            away = points - np.roll(strangers, shift)
            squared = _squared(away)
            moves += away * (1 / ((squared + 1 / _MOST_MOVE**2) * (1 + squared)))
        points += moves * rate
    return points
