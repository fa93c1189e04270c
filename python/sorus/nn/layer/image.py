"""Layers that compare, differentiate or crop images of (batch, channels, height, width)."""

from collections.abc import Sequence

from sorus import _core, ops
from sorus._compat.missing import missing_names
from sorus._errors import error
from sorus.common.dtype import float32
from sorus.common.tensor import Tensor
from sorus.nn._checks import real_number, whole_number
from sorus.nn.cell import Cell
from sorus.ops._arguments import require_rank, require_shape

__all__ = ["MSSSIM", "PSNR", "SSIM", "CentralCrop", "ImageGradients"]


class ImageGradients(Cell):
    """The difference from each pixel to the one below it, and to the one on its right. The last ones are zero."""

    def construct(self, images: Tensor) -> tuple[Tensor, Tensor]:
        down = require_rank(images, "images", 4)[:, :, 1:] - images[:, :, :-1]
        return ops.pad(down, (0, 0, 0, 1)), ops.pad(images[..., 1:] - images[..., :-1], (0, 1))


class CentralCrop(Cell):
    """Keeps the middle `central_fraction` of the height and the width, or a little more. The batch axis is optional."""

    def __init__(self, central_fraction: float) -> None:
        super().__init__()
        self.central_fraction = real_number(central_fraction, "central_fraction", "(0, 1]")

    def construct(self, image: Tensor) -> Tensor:
        height, width = require_rank(image, "image", 3, 4).shape[-2:]
        top, left = (int((size - size * self.central_fraction) / 2) for size in (height, width))
        return ops.pad(image, (-left, -left, -top, -top))


class _Comparison(Cell):
    def __init__(self, max_val: float = 1.0) -> None:
        super().__init__()
        real_number(max_val, "max_val", "(0, inf)")
        self.max_val = max_val

    def _in_unit_range(self, img1: Tensor, img2: Tensor) -> tuple[Tensor, Tensor]:
        require_shape(img2, "img2", require_rank(img1, "img1", 4).shape)
        if img1.dtype != img2.dtype:
            raise error(TypeError, f"the images must have one dtype, but got {img1.dtype} and {img2.dtype}.")
        return _core.cast(img1, float32) / self.max_val, _core.cast(img2, float32) / self.max_val


class PSNR(_Comparison):
    """The peak signal-to-noise ratio of each pair of images, in decibels. `max_val` is the range of a pixel."""

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        first, second = self._in_unit_range(img1, img2)
        return -10 * ops.log10(_core.mean(_core.square(first - second), (1, 2, 3), False))


class _Similarity(_Comparison):
    def __init__(
        self, max_val: float = 1.0, filter_size: int = 11, filter_sigma: float = 1.5, k1: float = 0.01, k2: float = 0.03
    ) -> None:
        super().__init__(max_val)
        self.filter_size = whole_number(filter_size, "filter_size")
        self.filter_sigma = real_number(filter_sigma, "filter_sigma", "(0, inf)")
        self.k1, self.k2 = real_number(k1, "k1"), real_number(k2, "k2")

    def _compare(self, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
        """The similarity of each channel, and the same without the term for brightness."""
        size = self.filter_size
        if min(x.shape[2:]) < size:
            raise error(ValueError, f"an image of size {x.shape[2:]} is smaller than the 'filter_size' {size}.")
        distances = _core.arange(0, size, 1, float32) - (size - 1) // 2
        bell = ops.softmax(_core.square(distances) / (-2 * self.filter_sigma**2))
        planes = _core.stack([x, y, x * y, x * x + y * y], 0)
        blurred = _core.reshape(planes, (-1, 1, *x.shape[2:]))
        for shape in ((1, 1, size, 1), (1, 1, 1, size)):
            blurred = ops.conv2d(blurred, _core.reshape(bell, shape))
        mean_x, mean_y, products, squares = _core.reshape(blurred, (*planes.shape[:3], -1))
        both, each = mean_x * mean_y, mean_x * mean_x + mean_y * mean_y
        brightness = (2 * both + self.k1**2) / (each + self.k1**2)
        structure = (2 * (products - both) + self.k2**2) / (squares - each + self.k2**2)
        return _core.mean(brightness * structure, 2, False), _core.mean(structure, 2, False)


class SSIM(_Similarity):
    """The structural similarity of each pair of images (Wang et al., 2004), over Gaussian windows."""

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        return _core.mean(self._compare(*self._in_unit_range(img1, img2))[0], 1, False)


class MSSSIM(_Similarity):
    """`SSIM` over several scales (Wang et al., 2003): one for each power factor, each half the size of the last."""

    def __init__(
        self,
        max_val: float = 1.0,
        power_factors: Sequence[float] = (0.0448, 0.2856, 0.3001, 0.2363, 0.1333),
        filter_size: int = 11,
        filter_sigma: float = 1.5,
        k1: float = 0.01,
        k2: float = 0.03,
    ) -> None:
        super().__init__(max_val, filter_size, filter_sigma, k1, k2)
        if not isinstance(power_factors, (tuple, list)):
            raise error(TypeError, f"the 'power_factors' must be a tuple or a list, but got {power_factors!r}.")
        if not power_factors:
            raise error(ValueError, "the 'power_factors' must not be empty.")
        self.power_factors = tuple(real_number(power, "power_factors") for power in power_factors)
        self.level = len(power_factors)

    def construct(self, img1: Tensor, img2: Tensor) -> Tensor:
        x, y = self._in_unit_range(img1, img2)
        product: Tensor | float = 1.0
        for power in self.power_factors[:-1]:
            product = ops.relu(self._compare(x, y)[1]) ** power * product
            x, y = ops.avg_pool2d(x, 2, 2), ops.avg_pool2d(y, 2, 2)
        return _core.mean(ops.relu(self._compare(x, y)[0]) ** self.power_factors[-1] * product, 1, False)


__getattr__ = missing_names(__name__)
