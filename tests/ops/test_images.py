"""What the records of the image ops cannot show: random ops, other formats, and edges."""

import itertools

import numpy as np
import pytest

import sorus as ms
from sorus import ops
from sorus.mint.nn import functional as mint_functions

from .records.resampling import grid_sample

PIXELS = np.random.default_rng(0).random((2, 7, 9, 3), np.float32)


@pytest.mark.parametrize(("pool", "summary"), [(ops.FractionalMaxPool, np.max), (ops.FractionalAvgPool, np.mean)])
@pytest.mark.parametrize(("pseudo_random", "overlapping"), [(False, False), (True, True)])
def test_fractional_pools_summarise_the_cells_that_they_report(pool, summary, pseudo_random, overlapping):
    op = pool([1.0, 1.5, 2.2, 1.0], pseudo_random, overlapping, True, 3)
    result, rows, columns = (each.asnumpy() for each in op(ms.Tensor(PIXELS)))
    assert (rows[[0, -1]].tolist(), set(np.diff(rows)), set(np.diff(columns))) == ([0, 7], {1, 2}, {2, 3})
    expected = [
        [
            summary(PIXELS[:, top : bottom + overlapping, left : right + overlapping], (1, 2))
            for left, right in itertools.pairwise(columns)
        ]
        for top, bottom in itertools.pairwise(rows)
    ]
    np.testing.assert_allclose(result, np.moveaxis(expected, 2, 0), rtol=1e-5)
    np.testing.assert_array_equal(op(ms.Tensor(PIXELS))[0].asnumpy(), result)


def test_a_distorted_box_keeps_to_its_ranges_and_covers_the_object():
    op, seen = ops.SampleDistortedBoundingBoxV2(seed=1, area_range=(0.2, 0.6)), set()
    for _ in range(10):
        begin, size, box = op(ms.Tensor([40, 60, 3]), ms.Tensor([[[0.4, 0.4, 0.6, 0.6]]]), 1.0)
        (top, left, _), (height, width, depth) = begin.tolist(), size.tolist()
        assert (0.2 <= height * width / 2400 <= 0.6, 0.7 < width / height < 1.4, depth) == (True, True, -1)
        assert 0 <= top <= 16 < 24 <= top + height <= 40
        assert 0 <= left <= 24 < 35 <= left + width <= 60
        np.testing.assert_allclose(
            box.asnumpy()[0, 0] * [40, 60, 40, 60], [top, left, top + height, left + width], 1e-6
        )
        seen.add((top, left))
    assert len(seen) > 1


@pytest.mark.parametrize("pool", [ops.MaxPool, ops.AvgPool])
def test_pools_take_channels_last(pool):
    x = ms.Tensor(PIXELS)
    expected = pool((2, 3), 2, "same")(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    np.testing.assert_array_equal(pool((1, 2, 3, 1), 2, "same", "NHWC")(x).asnumpy(), expected.asnumpy())


def test_convolution_takes_channels_last():
    x, weight = ms.Tensor(PIXELS), ms.Tensor(PIXELS[:, :2, :2])
    expected = ops.conv2d(x.permute(0, 3, 1, 2), weight.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)
    np.testing.assert_allclose(ops.Conv2D(2, 2, data_format="NHWC")(x, weight).asnumpy(), expected.asnumpy(), 1e-5)


def test_mint_resizes_as_grid_sample_does_with_the_cubic_filter():
    x = ms.Tensor(PIXELS)
    grid = ops.affine_grid(ms.Tensor([[[1.0, 0, 0], [0, 1, 0]]] * 2), (2, 7, 5, 8)).asnumpy()
    resized = mint_functions.interpolate(x, (5, 8), mode="bicubic")
    np.testing.assert_allclose(resized.asnumpy(), grid_sample(PIXELS, grid, "bicubic", "border"), atol=1e-5)


def test_a_scale_places_the_pixels_unless_it_is_recomputed():
    line = ops.arange(3.0).reshape(1, 1, 3)
    assert ops.interpolate(line, scale_factor=2.3).tolist() == [[[0, 0, 0, 1, 1, 2]]]
    assert ops.interpolate(line, scale_factor=2.3, recompute_scale_factor=True).tolist() == [[[0, 0, 1, 1, 2, 2]]]


@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_grid_sample_survives_points_that_are_not_finite(mode):
    grid = ms.Tensor([[[[np.nan, 0], [np.inf, 0], [0, -1e30]]]], ms.float32)
    np.testing.assert_array_equal(ops.grid_sample(ops.ones((1, 1, 2, 2)), grid, mode).asnumpy().ravel(), [np.nan, 0, 0])


def test_crops_have_gradients_by_the_image_and_the_boxes():
    ramp = ops.arange(5.0).reshape(1, 1, 5, 1).broadcast_to((1, 3, 5, 1))
    crop = ms.grad(lambda x, boxes: ops.crop_and_resize(x, boxes, ms.Tensor([0]), (2, 2)), (0, 1))
    by_image, by_box = crop(ramp, ms.Tensor([[0.1, 0.1, 0.7, 0.7]]))
    assert float(by_image.sum()) == pytest.approx(4)
    np.testing.assert_allclose(by_box.asnumpy(), [[0, 8, 0, 8]], atol=1e-5)


def test_lp_pool_has_a_finite_gradient_at_zero():
    assert ms.grad(lambda x: ops.lp_pool1d(x, 2, 2))(ops.zeros((1, 1, 2))).tolist() == [[[0, 0]]]
