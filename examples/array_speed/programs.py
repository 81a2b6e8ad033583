"""Whole programs, as a NumPy user would write them. Every library runs the same source.

Each takes a namespace, `xp`, and a decorator for its step, `fuse`. That is `xp.fuse`,
`torch.compile` or one that does nothing.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from libraries import Library
from rows import Call, Row, close_on_average

Array = Any
Function = Callable[..., Any]


def uniform(low: float, high: float, *shape: int) -> Array:
    """Seeded by its arguments, so that a row has the same inputs whichever others run."""
    seed = [*shape, round(1000 * (high - low))]
    values = np.random.default_rng(seed).random(shape, np.float32)
    values *= high - low
    values += low
    return values


def options(count: int) -> list[Array]:
    return [uniform(5, 30, count), uniform(1, 100, count), uniform(0.25, 10, count)]


def option_pricing(xp: Any, fuse: Function) -> Function:
    """Black and Scholes's prices of calls and puts."""
    rate, volatility = 0.02, 0.3

    def normal_cdf(d: Array) -> Array:
        k = 1 / (1 + 0.2316419 * xp.abs(d))
        series = 0.3193815 + k * (-0.3565638 + k * (1.781478 + k * (-1.821256 + k * 1.330274)))
        tail = 0.3989423 * xp.exp(-0.5 * d * d) * k * series
        return xp.where(d > 0, 1 - tail, tail)

    @fuse
    def prices(stock: Array, strike: Array, years: Array) -> tuple[Array, Array]:
        spread = volatility * xp.sqrt(years)
        d = (xp.log(stock / strike) + (rate + volatility**2 / 2) * years) / spread
        discounted = strike * xp.exp(-rate * years)
        call = stock * normal_cdf(d) - discounted * normal_cdf(d - spread)
        return call, call - stock + discounted

    return prices


def charges(side: int) -> list[Array]:
    return [np.pad(uniform(-1, 1, side - 2, side - 2), 1)]


def conjugate_gradients(xp: Any, fuse: Function) -> Function:
    """Ten iterations on Poisson's equation, with a five-point stencil."""

    @fuse
    def iterate(x: Array, r: Array, p: Array, norm: Array) -> tuple[Array, ...]:
        q = xp.zeros_like(p)
        q[1:-1, 1:-1] = 4 * p[1:-1, 1:-1] - p[2:, 1:-1] - p[:-2, 1:-1] - p[1:-1, 2:] - p[1:-1, :-2]
        alpha = norm / xp.sum(p * q)
        x = x + alpha * p
        r = r - alpha * q
        new_norm = xp.sum(r * r)
        return x, r, r + new_norm / norm * p, new_norm

    def solve(b: Array) -> Array:
        x, r, p, norm = xp.zeros_like(b), b, xp.asarray(b, copy=True), xp.sum(b * b)
        for _ in range(10):
            x, r, p, norm = iterate(x, r, p, norm)
        return x

    return solve


def cloud(count: int) -> list[Array]:
    return [uniform(0, 1, count, 16), np.arange(32)]


def k_means(xp: Any, fuse: Function) -> Function:
    """Three rounds of Lloyd's algorithm."""

    @fuse
    def improve(centres: Array, points: Array, clusters: Array) -> Array:
        distances = xp.sum((points[:, None] - centres) ** 2, axis=2)
        nearest = xp.argmin(distances, axis=1)
        members = xp.astype(nearest[:, None] == clusters, xp.float32)
        return members.T @ points / xp.sum(members, axis=0)[:, None]

    def cluster(points: Array, clusters: Array) -> Array:
        centres = points[: len(clusters)]
        for _ in range(3):
            centres = improve(centres, points, clusters)
        return centres

    return cluster


def bodies(count: int) -> list[Array]:
    return [uniform(-1, 1, count, 3), uniform(0, 2 / count, count)]


def n_bodies(xp: Any, fuse: Function) -> Function:
    """Two steps of gravity between all pairs."""
    dt, softening = 0.1, 0.01

    @fuse
    def advance(position: Array, velocity: Array, mass: Array) -> tuple[Array, Array]:
        offset = position - position[:, None]
        squared = xp.sum(offset * offset, axis=2) + softening
        pull = mass / (squared * xp.sqrt(squared))
        velocity = velocity + dt * xp.sum(offset * pull[:, :, None], axis=1)
        return position + dt * velocity, velocity

    def simulate(position: Array, mass: Array) -> tuple[Array, Array]:
        velocity = xp.zeros_like(position)
        for _ in range(2):
            position, velocity = advance(position, velocity, mass)
        return position, velocity

    return simulate


def batch_and_weights(batch: int, width: int) -> list[Array]:
    targets = np.eye(10, dtype=np.float32)[np.arange(batch) % 10]
    first = [uniform(-0.05, 0.05, 784, width), np.zeros(width, np.float32)]
    second = [uniform(-0.05, 0.05, width, 10), np.zeros(10, np.float32)]
    return [uniform(0, 1, batch, 784), targets, *first, *second]


def network(xp: Any, fuse: Function) -> Function:
    """A training step of a classifier with two layers. Returns the loss and the new weights."""
    rate = 0.5

    @fuse
    def train(x: Array, targets: Array, w1: Array, b1: Array, w2: Array, b2: Array) -> Any:
        hidden = xp.maximum(x @ w1 + b1, 0)
        scores = hidden @ w2 + b2
        odds = xp.exp(scores - xp.max(scores, axis=1, keepdims=True))
        chances = odds / xp.sum(odds, axis=1, keepdims=True)
        loss = -xp.sum(targets * xp.log(chances)) / x.shape[0]
        error = (chances - targets) / x.shape[0]
        hidden_error = (error @ w2.T) * (hidden > 0)
        return (
            loss,
            w1 - rate * (x.T @ hidden_error),
            b1 - rate * xp.sum(hidden_error, axis=0),
            w2 - rate * (hidden.T @ error),
            b2 - rate * xp.sum(error, axis=0),
        )

    return train


def soup(side: int) -> list[Array]:
    return [(uniform(0, 1, side, side) < 0.3).astype(np.float32)]


def life(xp: Any, fuse: Function) -> Function:
    """Five generations of Conway's game, on a torus."""
    shifts = [(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1) if i or j]

    @fuse
    def generation(board: Array) -> Array:
        neighbours = sum(xp.roll(board, shift, axis=(0, 1)) for shift in shifts)
        return xp.astype((neighbours == 3) | ((board == 1) & (neighbours == 2)), xp.float32)

    def play(board: Array) -> Array:
        for _ in range(5):
            board = generation(board)
        return board

    return play


def plane(side: int) -> list[Array]:
    line = np.linspace(-1.5, 1.5, side, dtype=np.float32)
    return list(np.meshgrid(line - 0.5, line))


def mandelbrot(xp: Any, fuse: Function) -> Function:
    """For how many of ten rounds each point stays inside the circle."""

    @fuse
    def iterate(x: Array, y: Array, cx: Array, cy: Array, counts: Array) -> tuple[Array, Array]:
        inside = x * x + y * y <= 4
        counts[inside] += 1
        return xp.where(inside, x * x - y * y + cx, x), xp.where(inside, 2 * x * y + cy, y)

    def draw(cx: Array, cy: Array) -> Array:
        x, y, counts = xp.zeros_like(cx), xp.zeros_like(cx), xp.zeros_like(cx)
        for _ in range(10):
            x, y = iterate(x, y, cx, cy, counts)
        return counts

    return draw


def activations(tokens: int, width: int) -> list[Array]:
    return [uniform(-1, 3, tokens, width), uniform(0.9, 1.1, width), uniform(-0.1, 0.1, width)]


def layer_norm(xp: Any, fuse: Function) -> Function:
    """Eight layers, each of which normalises every row."""

    @fuse
    def normalise(x: Array, gain: Array, bias: Array) -> Array:
        mean = xp.mean(x, axis=1, keepdims=True)
        variance = xp.var(x, axis=1, keepdims=True)
        return (x - mean) / xp.sqrt(variance + 1e-5) * gain + bias

    def forward(x: Array, gain: Array, bias: Array) -> Array:
        for _ in range(8):
            x = normalise(x, gain, bias)
        return x

    return forward


def equations(side: int, pivots: int) -> list[Any]:
    matrix = uniform(-0.5, 0.5, side, side)
    np.fill_diagonal(matrix, side**0.5)  # so that no rows need swapping
    return [matrix, pivots]


def elimination(xp: Any, fuse: Function) -> Function:
    """Gaussian elimination. No two of its steps have the same shapes."""

    @fuse
    def clear_first_column(block: Array) -> None:
        factors = block[1:, 0] / block[0, 0]
        block[1:] -= factors[:, None] * block[0]

    def eliminate(matrix: Array, pivots: int) -> Array:
        a = xp.asarray(matrix, copy=True)
        for k in range(pivots):
            clear_first_column(a[k:, k:])
        return a

    return eliminate


class Program(NamedTuple):
    label: str
    """With a place for each number of a size."""
    define: Callable[[Any, Function], Function]
    inputs: Callable[..., list[Any]]
    small: tuple[int, ...]
    """A size at which the host's overhead decides the time."""
    medium: tuple[int, ...]
    """One at which a CPU's arithmetic does."""
    large: tuple[int, ...]
    """One at which a GPU's does."""


PROGRAMS = [
    Program("option pricing, {:,}", option_pricing, options, (1000,), (2**20,), (2**24,)),
    Program(
        "conjugate gradients, {0} x {0}", conjugate_gradients, charges, (64,), (1024,), (4096,)
    ),
    Program("k-means, {:,} points", k_means, cloud, (500,), (20_000,), (250_000,)),
    Program("N bodies, {:,}", n_bodies, bodies, (64,), (1024,), (4096,)),
    Program(
        "network, batch of {:,}, {:,} wide",
        network,
        batch_and_weights,
        small=(32, 64),
        medium=(2048, 512),
        large=(16384, 2048),
    ),
    Program("Life, {0} x {0}", life, soup, (64,), (1024,), (4096,)),
    Program("Mandelbrot, {0} x {0}", mandelbrot, plane, (64,), (1024,), (4096,)),
    Program("layer norm, {} x {}", layer_norm, activations, (32, 256), (2048, 1024), (8192, 4096)),
    Program(
        "elimination, {0} x {0}, {1} pivots",
        elimination,
        equations,
        small=(200, 199),
        medium=(2048, 16),
        large=(8192, 16),
    ),
]


def row_for(program: Program, size: tuple[int, ...]) -> Row:
    inputs = functools.cache(lambda: program.inputs(*size))

    def prepare(library: Library) -> Call:
        function = program.define(library.xp, library.fuse)
        return functools.partial(function, *library.upload_all(inputs()))

    return Row(program.label.format(*size), prepare, close_on_average)


def rows(scale: str) -> Iterator[Row]:
    """Each program at its small size, and at its "medium" or "large" one."""
    for program in PROGRAMS:
        yield row_for(program, program.small)
        if scale != "small":
            yield row_for(program, getattr(program, scale))
