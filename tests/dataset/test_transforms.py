import pickle

import numpy as np
import pytest
from PIL import Image

import sorus as ms
from sorus.dataset import NumpySlicesDataset
from sorus.dataset.transforms import Compose, TypeCast
from sorus.dataset.vision import HWC2CHW, Normalize, Rescale, ToTensor

IMAGE = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)
FLOATS = IMAGE.astype(np.float32)
PLANES = FLOATS.transpose(2, 0, 1)
MEAN, STD = np.float32([1, 2, 3]), np.float32([2, 4, 5])


class Shifted(Rescale):
    def __call__(self, image):
        return super().__call__(image) + 1


CASES = [
    (TypeCast(ms.int32), FLOATS / 7, (FLOATS / 7).astype(np.int32)),
    (TypeCast(np.float16), IMAGE, IMAGE.astype(np.float16)),
    (TypeCast("bool"), IMAGE % 2, IMAGE % 2 == 1),
    (Rescale(0.5, -1), IMAGE, FLOATS * 0.5 - 1),
    (Rescale(2, 0), FLOATS, FLOATS * 2),
    (Shifted(2, 0), IMAGE, FLOATS * 2 + 1),
    (Normalize(MEAN, STD), IMAGE, (FLOATS - MEAN) / STD),
    (Normalize(MEAN, STD, is_hwc=False), PLANES, ((FLOATS - MEAN) / STD).transpose(2, 0, 1)),
    (Normalize((1,), (2,)), PLANES, (PLANES - 1) / 2),
    (Normalize([1], [2]), IMAGE[..., 0], (FLOATS[..., 0] - 1) / 2),
    (HWC2CHW(), IMAGE, IMAGE.transpose(2, 0, 1)),
    (HWC2CHW(), IMAGE[..., :1], IMAGE[None, ..., 0]),
    (HWC2CHW(), IMAGE[..., 0], IMAGE[..., 0]),
    (ToTensor(), IMAGE, PLANES / 255),
    (ToTensor(np.float64), IMAGE[..., 0], (PLANES[:1] / 255).astype(np.float64)),
    (Compose([Rescale(2, 0), np.negative, Rescale(1, 1), np.abs, HWC2CHW()]), IMAGE, np.abs(1 - 2 * PLANES)),
]


@pytest.mark.parametrize(("transform", "image", "expected"), CASES)
def test_directly_and_in_a_pipeline(transform, image, expected):
    original = image.copy()
    (mapped,) = next(NumpySlicesDataset(image[None]).map(transform).create_tuple_iterator(output_numpy=True))
    for result in (transform(image), mapped, pickle.loads(pickle.dumps(transform))(image)):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(result, expected, rtol=1e-6)
    np.testing.assert_array_equal(image, original)


def test_pil_images():
    np.testing.assert_allclose(ToTensor()(Image.fromarray(IMAGE)), PLANES / 255)
    ((image,),) = NumpySlicesDataset(IMAGE[None]).map([Image.fromarray, lambda image: image.rotate(180), ToTensor()])
    np.testing.assert_allclose(image.asnumpy(), PLANES[:, ::-1, ::-1] / 255)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: Normalize([1, 2], [1]), ValueError, "2 and 1"),
        (lambda: Normalize([1], [0]), ValueError, "above 0"),
        (lambda: Normalize(1, 2), TypeError, "'mean'"),
        (lambda: Normalize([1, 2], [1, 1])(IMAGE), RuntimeError, r"'Normalize'.*2 values.*\(4, 5, 3\) has 3 channels"),
        (lambda: HWC2CHW()(IMAGE[None]), RuntimeError, r"'HWC2CHW'.*\(1, 4, 5, 3\)"),
        (lambda: Rescale(1, 0)([1]), TypeError, "got <class .list.>"),
        (lambda: Rescale(1, 0)(IMAGE, IMAGE), RuntimeError, "one column, but got 2"),
        (lambda: TypeCast(ms.int32)("1"), RuntimeError, "numbers, but got strings"),
        (lambda: Compose([]), ValueError, "empty"),
        (lambda: list(NumpySlicesDataset([1]).map(ToTensor())), RuntimeError, r"^For 'ToTensor'.*got \(\).*row 0"),
    ],
)
def test_bad_input(call, kind, words):
    with pytest.raises(kind, match=words):
        call()
