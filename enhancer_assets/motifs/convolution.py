"""Convolution of DNA fused with max-pooling.

On one-hot DNA a kernel's response is a sum of table look-ups, one for every four bases, and only the pooled
maxima carry a gradient.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from enhancer_assets.genome.sequence import UNKNOWN

_WORDS = 5**4
_BLOCK = 32  # filters at a time, so that their tables stay in the processor's cache
_WORD_LETTERS = np.eye(5, 4, dtype=np.float32)[np.indices((5,) * 4).reshape(4, -1).T].reshape(_WORDS, 16)


def _words(codes: np.ndarray) -> np.ndarray:
    """The 4-mer that starts at each base."""
    padded = np.pad(codes, ((0, 0), (0, 3)), constant_values=UNKNOWN).astype(np.uint16)
    return ((padded[:, :-3] * 5 + padded[:, 1:-2]) * 5 + padded[:, 2:-1]) * 5 + padded[:, 3:]


@intrinsic
def _pool_window(_: Any, table: Any, word: Any, first: Any, stop: Any, top: Any, at: Any) -> tuple[Any, Any]:
    """Over `p` in `[first, stop)`, puts the greatest `sum(table[g, word[p + 4 * g]])` in `top`, and its `p` in `at`.

    Spelled out in vector instructions: Numba compiles the same loops about three times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> None:
        table, word, top, at = (context.make_array(signature.args[i])(context, builder, given[i]) for i in (0, 1, 4, 5))
        floats, integers = (ir.VectorType(kind, _BLOCK) for kind in (ir.FloatType(), ir.IntType(32)))
        number, load = given[2].type, builder.load

        def vector(array: Any, kind: Any, row: Any) -> Any:
            return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [row], source_etype=kind)

        best, where = (
            cgutils.alloca_once_value(builder, start) for start in (floats([-np.inf] * _BLOCK), integers(None))
        )
        with cgutils.for_range(builder, given[3], given[2]) as position:
            total = cgutils.alloca_once_value(builder, floats(None))
            with cgutils.for_range(builder, builder.extract_value(table.shape, 0)) as group:
                offset = builder.add(position.index, builder.mul(group.index, number(4)))
                found = builder.zext(load(builder.gep(word.data, [offset])), number)
                row = builder.add(builder.mul(group.index, number(_WORDS)), found)
                builder.store(builder.fadd(load(total), load(vector(table, floats, row), align=4)), total)
            here = builder.insert_element(integers(None), builder.trunc(position.index, integers.element), number(0))
            better = builder.fcmp_ordered(">", load(total), load(best))
            builder.store(builder.select(better, load(total), load(best)), best)
            builder.store(
                builder.select(better, builder.shuffle_vector(here, here, integers(None)), load(where)), where
            )
        builder.store(load(best), vector(top, floats, number(0)), align=4)
        builder.store(load(where), vector(at, integers, number(0)), align=4)

    return numba.void(table, word, numba.int64, numba.int64, top, at), generate


@numba.njit(cache=True, nogil=True)
def _pool_block(words: np.ndarray, table: np.ndarray, pool: int, best: np.ndarray, where: np.ndarray) -> None:
    top, at = np.empty(_BLOCK, np.float32), np.empty(_BLOCK, np.int32)
    for sequence in range(best.shape[0]):
        word = words[sequence]
        for step in range(best.shape[1]):
            _pool_window(table, word, step * pool, (step + 1) * pool, top, at)
            for kernel in range(best.shape[2]):
                best[sequence, step, kernel] = top[kernel]
                where[sequence, step, kernel] = at[kernel]


@numba.njit(cache=True, nogil=True)
def _scatter_block(words: np.ndarray, where: np.ndarray, upstream: np.ndarray, table: np.ndarray) -> None:
    for kernel in range(where.shape[0]):
        for sequence in range(where.shape[1]):
            for step in range(where.shape[2]):
                gradient, position = (upstream[kernel, sequence, step], np.uint64(where[kernel, sequence, step]))
                if gradient != 0:
                    for group in range(table.shape[1]):
                        table[kernel, group, words[sequence, position + np.uint64(4 * group)]] += gradient


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    """An empty array that starts on a cache line, so that reading a row touches no more lines than it must."""
    spare = np.empty(np.prod(shape) + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][: np.prod(shape)].reshape(shape)


def in_threads(work: Callable[[Any], None], parts: Iterable[Any]) -> None:
    """On as many threads as this process has been given."""
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as threads:
        list(threads.map(work, parts))


def _for_each_block(filters: int, work: Callable[[slice], None]) -> None:
    in_threads(work, (slice(first, first + _BLOCK) for first in range(0, filters, _BLOCK)))


def convolve_and_pool(codes: np.ndarray, kernels: np.ndarray, pool: int) -> tuple[np.ndarray, np.ndarray]:
    """The maxima of `(sequences, length)` codes under `(width, 4, filters)` kernels, and their positions.

    Both are `(sequences, (length - width + 1) // pool, filters)`.
    """
    width, _, filters = kernels.shape
    padded = np.pad(kernels.astype(np.float32), ((0, -width % 4), (0, 0), (0, -filters % _BLOCK)))
    shape = (len(codes), (codes.shape[1] - width + 1) // pool, filters)
    words, best, where = _words(codes), np.empty(shape, np.float32), np.empty(shape, np.int32)

    def pool_block(block: slice) -> None:
        table = _aligned((len(padded) // 4, _WORDS, _BLOCK))
        np.matmul(_WORD_LETTERS, padded[:, :, block].reshape(len(table), 16, -1), out=table)
        _pool_block(words, table, pool, best[:, :, block], where[:, :, block])

    _for_each_block(filters, pool_block)
    return best, where


def kernel_gradient(codes: np.ndarray, where: np.ndarray, upstream: np.ndarray, width: int) -> np.ndarray:
    """The `(width, 4, filters)` gradient of `convolve_and_pool`, given that of its maxima."""
    words, groups = _words(codes), -(-width // 4)
    gradient = np.empty((where.shape[2], groups, 16), np.float32)

    def gather_block(block: slice) -> None:
        table = np.zeros((len(gradient[block]), groups, _WORDS), np.float32)
        by_kernel = (np.ascontiguousarray(part[:, :, block]).transpose(2, 0, 1).copy() for part in (where, upstream))
        _scatter_block(words, *by_kernel, table)
        gradient[block] = table @ _WORD_LETTERS

    _for_each_block(len(gradient), gather_block)
    return np.ascontiguousarray(gradient.reshape(len(gradient), -1, 4)[:, :width].transpose(1, 2, 0))


def both_strands(kernels: np.ndarray) -> np.ndarray:
    """The kernels, then their reverse complements."""
    return np.concatenate([kernels, kernels[::-1, ::-1]], axis=2)
