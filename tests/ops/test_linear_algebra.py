"""What the op table's tiny cases cannot show, and the names outside `ops`."""

import numpy as np
import pytest
import scipy.fft
import scipy.linalg
import scipy.optimize
from numpy.testing import assert_allclose

import sorus as ms
from sorus import Tensor, ops
from sorus.mint import linalg as mint_linalg
from sorus.numpy import fft as numpy_fft
from sorus.scipy import fft, linalg, optimize

from .test_table import assert_gradients_match_differences

FIELDS = pytest.mark.parametrize("field", [float, complex])


def random(*shape, field=float):
    real, imaginary = np.random.default_rng(sum(shape)).normal(size=(2, *shape))
    return real + 1j * imaginary if field is complex else real


def definite(size, field=float):
    x = random(size, size + 1, field=field)
    return x @ x.conj().T + np.eye(size)


def check(actual, expected):
    if isinstance(expected, tuple):
        for got, wanted in zip(actual, expected, strict=True):
            check(got, wanted)
    else:
        assert actual.shape == np.shape(expected)
        assert_allclose(actual.asnumpy(), expected, rtol=1e-8, atol=1e-9)


def check_gradient(function, x):
    def loss(x):
        return sum((abs(part + Tensor(random(*part.shape))) ** 2).sum() for part in function(x))

    assert_gradients_match_differences(loss, [Tensor(x)], "")


@pytest.mark.parametrize("length", [1, 2, 35, 97, 360, 1024, 4099, 70_000])
def test_transforms_of_every_kind_of_length(length):
    x = random(19 if length < 2000 else 2, length, field=complex)
    check(numpy_fft.fft(Tensor(x)), np.fft.fft(x))
    check(numpy_fft.irfft(Tensor(x.T), n=length, axis=0), np.fft.irfft(x.T, length, 0))
    assert_allclose(ops.ifft(ops.fft(Tensor(x, ms.complex64))).asnumpy(), x, atol=1e-5)


def test_numpy_names_of_the_transforms():
    x = random(3, 4, 5)
    for name in set(numpy_fft.__all__) - {"fftfreq", "rfftfreq"}:
        check(getattr(numpy_fft, name)(Tensor(x)), getattr(scipy.fft, name)(x))


@FIELDS
@pytest.mark.parametrize("norm", [None, "backward", "forward"])
def test_cosine_transforms(norm, field):
    x = random(4, 5, field=field)
    for name in ("dct", "idct"):
        for n in (None, 3, 7):
            check(getattr(fft, name)(Tensor(x), 2, n, 0, norm), getattr(scipy.fft, name)(x, 2, n, 0, norm or "ortho"))
        check(getattr(fft, f"{name}n")(Tensor(x), norm=norm), getattr(scipy.fft, f"{name}n")(x, norm=norm or "ortho"))


@FIELDS
@pytest.mark.parametrize("shape", [(70, 70), (75, 40), (40, 75)])
def test_factorisations_large_enough_to_be_blocked(shape, field):
    x = random(*shape, field=field)
    check(linalg.lu(Tensor(x)), scipy.linalg.lu(x))
    s, u, v = (part.asnumpy() for part in ops.svd(Tensor(x), full_matrices=True))
    assert_allclose(u[:, : len(s)] * s @ v[:, : len(s)].conj().T, x, atol=1e-10)
    assert_allclose(u @ u.conj().T, np.eye(len(u)), atol=1e-10)
    q, r = ops.qr(Tensor(x), "complete")
    check(q @ r, x)
    packed, tau = ops.Geqrf()(Tensor(x))
    check(ops.ormqr(packed, tau, r), x)


@FIELDS
def test_scipy_solvers(field):
    a, b, p = random(12, 12, field=field), random(12, field=field), definite(12, field)
    check((linalg.inv(Tensor(a)), linalg.det(Tensor(a))), (np.linalg.inv(a), np.linalg.det(a)))
    factors = scipy.linalg.lu_factor(a)
    check(linalg.lu_factor(Tensor(a)), factors)
    for trans in range(3):
        check(linalg.lu_solve(linalg.lu_factor(Tensor(a)), Tensor(b), trans), scipy.linalg.lu_solve(factors, b, trans))
        wanted = scipy.linalg.solve_triangular(a, b, trans, True, trans == 1)
        check(linalg.solve_triangular(Tensor(a), Tensor(b), trans, True, trans == 1), wanted)
    for lower in (False, True):
        check(linalg.cholesky(Tensor(p), lower), scipy.linalg.cholesky(p, lower))
        check(linalg.cho_solve(linalg.cho_factor(Tensor(p), lower), Tensor(b)), np.linalg.solve(p, b))
    check(linalg.lstsq(Tensor(a[:, :5]), Tensor(a[:, 5:]), driver="gelsd"), scipy.linalg.lstsq(a[:, :5], a[:, 5:]))
    check(linalg.block_diag(Tensor(a), Tensor(b)), scipy.linalg.block_diag(a, b))


@FIELDS
@pytest.mark.parametrize("kind", [0, 1, 2, 3])
def test_eigh(kind, field):
    a, b = random(5, 5, field=field), definite(5, field)
    np.fill_diagonal(a, a.diagonal().real)
    options = {"lower": kind == 1, "type": kind or 1}
    values, vectors = linalg.eigh(Tensor(a), Tensor(b) if kind else None, eigvals=(1, 3), **options)
    wanted = scipy.linalg.eigh(a, b if kind else None, subset_by_index=(1, 3), **options)
    check((values, abs(vectors)), (wanted[0], abs(wanted[1])))


@FIELDS
def test_gradients_of_what_has_no_record(field):
    for shape in ((3, 3), (4, 2), (2, 4)):
        check_gradient(lambda x: linalg.lu(x, True), random(*shape, field=field))
    x = random(3, 3, field=field)
    check_gradient(lambda x: [abs(part) for part in linalg.eigh(x + x.conj().T)], x)
    check_gradient(lambda x: [linalg.eigh(x, lower=False, eigvals_only=True)], x)
    check_gradient(lambda x: [ops.MatrixLogarithm()(x)], x + 3 * np.eye(3))
    check_gradient(ops.qr, random(2, 4, field=field))
    with pytest.raises(NotImplementedError, match="no gradient"):
        ms.grad(ops.geqrf)(Tensor(x))


def test_matrix_logarithm():
    x = random(6, 6, field=complex)
    check(ops.MatrixLogarithm()(Tensor(x)), scipy.linalg.logm(x))
    check(ops.MatrixLogarithm()(Tensor(np.array([[1.0, 3], [0, 1]]))), [[0, 3], [0, 0]])


def test_degenerate_matrices():
    singular, identity = Tensor(np.array([[1.0, 2], [2, 4]])), Tensor(np.eye(2))
    check(ms.grad(ops.det)(singular), [[4, -2], [-2, 1]])
    check(ops.slogdet(singular), (0, -np.inf))
    check(ops.pinv(singular), singular.asnumpy() / 25)
    check(ms.grad(ops.pinv)(identity), -np.ones((2, 2)))
    check(ms.grad(ops.pdist)(identity * 0), np.zeros((2, 2)))
    check(ops.qr(Tensor(np.ones((2, 0))), "complete"), (np.eye(2), np.ones((2, 0))))
    for function in (ops.eigvals, ops.matrix_exp, ops.pinv, lambda x: ops.svd(x)[0]):
        assert np.isnan(function(singular * np.nan).asnumpy()).all()
    with pytest.raises(ValueError, match=r"For 'inverse', matrix 1 .* singular"):
        ops.inverse(ops.stack([identity, singular]))
    with pytest.raises(RuntimeError, match="not positive definite"):
        ops.cholesky(-identity)


@FIELDS
def test_large_products_in_double_precision(field):
    a, b = random(2, 50, 41, field=field), random(2, 50, 33, field=field)
    check(Tensor(a).swapaxes(1, 2) @ Tensor(b), a.swapaxes(1, 2) @ b)


def test_importing_a_submodule_of_optimize_leaves_its_function():
    import sorus.scipy.optimize.minimize as imported

    assert imported is optimize.minimize
    assert callable(imported)


def test_the_inner_primitive_eigh():
    from sorus.ops.operations.linalg_ops import Eigh

    x = random(3, 3)
    check(Eigh(compute_eigenvectors=False, lower=False)(Tensor(x)), np.linalg.eigvalsh(x, "U"))
    check(abs(Eigh()(Tensor(x))[1]), abs(np.linalg.eigh(x)[1]))


def test_high_powers_do_not_overflow():
    assert float(ops.vector_norm(Tensor([1e4, 1e4]), 20)) == pytest.approx(1e4 * 2**0.05)


def test_mint_linalg():
    x = random(3, 3)
    check(mint_linalg.vector_norm(Tensor(x), 1, dim=0, keepdim=True), abs(x).sum(0, keepdims=True))
    check(mint_linalg.matrix_norm(Tensor(x), 2, dim=(1, 0)), np.linalg.norm(x, 2))
    check(mint_linalg.qr(Tensor(x), "r"), (np.zeros(0), np.linalg.qr(x, "r")))


@pytest.mark.parametrize("method", ["BFGS", "LBFGS"])
def test_minimize_follows_a_curved_valley(method):
    def valley(x, depth):
        return (depth * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum()

    start = Tensor(np.array([-1.2, 1, 0.5]))
    result = optimize.minimize(valley, start, (100,), method, tol=1e-7)
    assert result.success
    assert_allclose(result.x.asnumpy(), 1, atol=1e-6)
    assert optimize.minimize(valley, start, (100,), method, options={"maxiter": 2}).status == 1


@pytest.mark.parametrize("length", [1e-3, 50.0])
def test_line_search_meets_the_wolfe_conditions(length):
    start = Tensor(np.array([1.0]))
    found = optimize.line_search(lambda x: (x**4).sum(), start, -length * start, c2=0.1)
    assert not found.failed
    assert found.f_k == pytest.approx((1 - found.a_k * length) ** 4)
    assert abs(float(found.g_k)) <= 0.4


@pytest.mark.parametrize("shape", [(30, 30), (7, 20), (20, 7)])
@pytest.mark.parametrize("maximize", [False, True])
def test_linear_sum_assignment(shape, maximize):
    costs = random(*shape)
    check(
        optimize.linear_sum_assignment(Tensor(costs), maximize), scipy.optimize.linear_sum_assignment(costs, maximize)
    )
    rows, columns = optimize.linear_sum_assignment(Tensor(costs), maximize, Tensor(3))
    check((rows[:3], columns[:3]), scipy.optimize.linear_sum_assignment(costs[:, :3], maximize))
    assert rows[3:].asnumpy().tolist() == [-1] * (min(shape) - 3)
