"""Solves systems with SciPy and with mini-solver, and prints a line for each."""

import gzip
import re
import subprocess

import numpy as np
from scipy import io, sparse
from scipy.sparse import linalg

rng = np.random.default_rng(1)


def check(name, a, b=None, method="cg", file="a.mtx", source=None, steps=True, **form):
    arguments = source or [file]
    if not source:
        with (gzip.open if file.endswith(".gz") else open)(file, "wb") as out:
            io.mmwrite(out, a, **form)
    if b is None:
        b = np.ones(a.shape[0])
    else:
        io.mmwrite("b.mtx", b)
        arguments += ["--rhs", "b.mtx"]
        b = (b.toarray() if sparse.issparse(b) else b).ravel()
    arguments += ["--method", method, "--tolerance", "1e-10", "-o", "x.mtx"]
    report = subprocess.check_output(["mini-solver", *arguments], text=True)

    a = sparse.csc_array(a, dtype=float)
    x, exact = io.mmread("x.mtx").ravel(), linalg.spsolve(a, b)
    error = np.abs(x - exact).max() / max(np.abs(exact).max(), 1e-300)
    assert error < 1e-7, (name, error)

    if steps:
        ours, iterates = int(re.findall(r"iterations: (\d+)", report)[0]), []
        jacobi = sparse.diags_array(1 / a.diagonal())
        getattr(linalg, method)(a, b, rtol=1e-10, M=jacobi, callback=iterates.append)
        theirs = len(iterates)
        assert abs(ours - theirs) <= 1 + theirs // 10, (name, ours, theirs)
        printed = float(re.findall(r"true residual: (.*)", report)[0])
        residual = np.linalg.norm(b - a @ x) / np.linalg.norm(b)
        assert np.isclose(printed, residual, rtol=0.01, atol=1e-14), (name, printed)
    print(f"{name}: error {error:.0e}")


def laplacian(*shape):
    grid = linalg.LaplacianNd(shape, boundary_conditions="dirichlet")
    return -sparse.coo_array(grid.tosparse()).astype(np.int64)


def column(rows):
    return rng.standard_normal((rows, 1))


noise = sparse.random_array((300, 300), density=0.02, rng=rng)
definite = noise @ noise.T + sparse.diags_array(rng.uniform(0.5, 50, 300))
wind = sparse.diags_array([-0.4, 0.4], offsets=[-1, 1], shape=(400, 400))
convection = laplacian(20, 20) + wind
band = sparse.diags_array([1.0, 1.0], offsets=[0, 1], shape=(9, 9))
diagonal = sparse.diags_array([1.0, 2.0, 4.0])
plate = laplacian(15, 15)

check("poisson", laplacian(9, 9, 9), source=["--poisson", "9"])
check("symmetric", definite, column(300), symmetry="symmetric")
check("general", definite, column(300), symmetry="general")
check("gzip", definite, file="a.mtx.gz")
check("integer", plate, column(225), field="integer")
check("negative definite", -plate, column(225))
check("dense", laplacian(5, 4).toarray(), column(20))
check("sparse right-hand side", plate, sparse.coo_array(np.eye(225, 1, -7)))
check("tiny right-hand side", plate, 1e-200 * column(225), steps=False)
check("zero right-hand side", plate, np.zeros((225, 1)), steps=False)
check("bicgstab, symmetric", definite, column(300), "bicgstab")
check("bicgstab, convection", convection, column(400), "bicgstab")
check("bicgstab, pattern", band, column(9), "bicgstab", steps=False, field="pattern")
check("bicgstab, diagonal", diagonal, None, "bicgstab", steps=False)
