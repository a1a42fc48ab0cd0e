# SPDX-License-Identifier: GPL-2.0
"""BLAS kernels, numpy's own loops, and the interpreter."""
import importlib

numpy = importlib.import_module("numpy")
matrix = numpy.random.default_rng(1).random((300, 300))
for _ in range(150):
    product = matrix @ matrix
    numpy.sort(numpy.exp(product / product.max()), axis=None)
