import io
import zlib

import numpy as np
import pytest
from PIL import Image

import sorus.dataset as ds
from sorus.dataset import vision
from sorus.dataset.vision import Border, Inter

RGB = np.random.RandomState(0).randint(0, 256, (37, 53, 3)).astype(np.uint8)
PIL = Image.fromarray(RGB)
BOXES = np.array([[3, 4, 20, 10, 1], [30, 20, 23, 17, 2]], np.float32)
CORNERS = [[0, 0], [52, 0], [52, 36], [0, 36]], [[3, 5], [48, 2], [45, 30], [1, 33]]

# The CRC-32 of what MindSpore 2.10 gives for RGB.
RECORDED = [
    (vision.Resize(20, Inter.NEAREST), 0xDC8D29C6),
    (vision.Resize((50, 71), Inter.NEAREST), 0x6CA034BB),
    (vision.Resize(20, Inter.LINEAR), 0xBD79D294),
    (vision.Resize((50, 71), Inter.LINEAR), 0xE0093723),
    (vision.Resize(20, Inter.CUBIC), 0x6C8337AA),
    (vision.Resize((50, 71), Inter.CUBIC), 0x960DA1AB),
    (vision.Resize(20, Inter.AREA), 0xFD0C509D),
    (vision.Resize((50, 71), Inter.AREA), 0x667CEA4D),
    (vision.ResizedCrop(1, 2, 36, 48, (12, 16), Inter.AREA), 0x4F25E6A2),
    (vision.ResizedCrop(1, 2, 36, 48, (18, 24)), 0x9F1C7737),
    (vision.CenterCrop((40, 50)), 0xE8A529CE),
    (vision.Pad((1, 2), (10, 20, 30)), 0x5762EA47),
    (vision.Rotate(33), 0x1AF96184),
    (vision.Rotate(33, Inter.LINEAR, True, (5, 9), 7), 0xC4B01E7B),
    (vision.Rotate(-70, Inter.CUBIC), 0xBA1DE9B5),
    (vision.Affine(20, (0.1, -0.2), 1.2, (10, 5), Inter.LINEAR), 0xF2E83F49),
    (vision.Perspective(*CORNERS), 0x1BD04023),
]


def piped(rows, *maps, workers=1):
    data = ds.GeneratorDataset(rows, ["image"], shuffle=False)
    for operations in maps:
        data = data.map(operations, "image", num_parallel_workers=workers)
    return [row[0] for row in data.create_tuple_iterator(num_epochs=1, output_numpy=True)]


def in_turn(operations, image):
    for operation in operations:
        image = operation(image)
    return image


@pytest.mark.parametrize(("operation", "digest"), RECORDED)
def test_arrays_equal_mindspores_bit_for_bit(operation, digest):
    assert zlib.crc32(operation(RGB).tobytes()) == digest


@pytest.mark.parametrize("mode", [Inter.NEAREST, Inter.LINEAR, Inter.CUBIC, Inter.AREA, Inter.PILCUBIC])
def test_channels_frames_and_floats_are_resized_alike(mode):
    resize = vision.Resize((20, 32), mode)
    expected = resize(RGB)
    np.testing.assert_array_equal(resize(RGB[..., 1]), expected[..., 1])
    np.testing.assert_array_equal(resize(np.stack([RGB[::-1], RGB]))[1], expected)
    for dtype in (np.float32, np.float64, np.uint16):
        np.testing.assert_allclose(resize(RGB.astype(dtype)).clip(0, 255), expected, atol=6 if mode > 4 else 1)


def test_pillows_filters_give_pillows_pixels():
    for mode, resample in ((Inter.PILCUBIC, Image.BICUBIC), (Inter.ANTIALIAS, Image.LANCZOS)):
        np.testing.assert_array_equal(vision.Resize((50, 31), mode)(RGB), PIL.resize((31, 50), resample))


def test_pil_images_stay_pil_images_within_a_map():
    expected = np.asarray(PIL.resize((28, 20), Image.BILINEAR).crop((9, 5, 19, 15)))
    operations = [vision.ToPIL(), vision.Resize(20), vision.CenterCrop(10)]
    assert isinstance(in_turn(operations, RGB), Image.Image)
    np.testing.assert_array_equal(piped([RGB], operations)[0], expected)
    np.testing.assert_array_equal(piped([RGB], [*operations, vision.ToTensor()])[0], vision.ToTensor()(expected))
    np.testing.assert_array_equal(piped([RGB], operations[:1], operations[1:2])[0], vision.Resize(20)(RGB))


@pytest.mark.parametrize("mode", list(Border))
def test_padding_is_numpys(mode):
    pad, expected = vision.Pad((1, 2, 120, 4), 0, mode), np.pad(RGB, ((2, 4), (1, 120), (0, 0)), mode.value)
    np.testing.assert_array_equal(pad(RGB), expected)
    np.testing.assert_array_equal(pad(PIL), expected)


def test_joined_steps_give_what_they_give_one_by_one():
    file = io.BytesIO()
    PIL.resize((150, 110)).save(file, "JPEG")
    file = np.frombuffer(file.getvalue(), np.uint8)
    choices = [
        vision.HorizontalFlip(), vision.VerticalFlip(), vision.Crop((1, 2), (30, 33)), vision.CenterCrop((35, 40)),
        vision.Resize((41, 50)), vision.Pad(3, (1, 2, 3)), vision.Rescale(0.5, 1), vision.HWC2CHW(), vision.ToTensor(),
        vision.Normalize([1, 2, 3], [4, 5, 6]), vision.Normalize([1, 2, 3], [4, 5, 6], is_hwc=False),
    ]  # fmt: skip
    generator, compared = np.random.default_rng(0), 0
    for _ in range(300):
        operations = [vision.Decode(), *(choices[i] for i in generator.integers(len(choices), size=4))]
        try:
            expected = in_turn(operations, file)
        except RuntimeError:
            with pytest.raises(RuntimeError):
                piped([file], operations)
        else:
            np.testing.assert_array_equal(piped([file], operations[:2], operations[2:])[0], expected)
            compared += 1
    assert compared > 100


def test_a_table_of_bytes_gives_what_arithmetic_gives():
    mean, std = np.float32([1, 2, 3]), np.float32([4, 5, 7])
    np.testing.assert_array_equal(vision.Normalize(mean, std)(RGB), (RGB - mean) / std)
    with pytest.raises(RuntimeError, match=r"2 values.*\(37, 53, 3\)"):
        vision.Normalize([1, 2], [3, 4])(RGB)


def test_random_draws_vary_by_row_and_not_by_workers():
    ds.config.set_seed(3)
    maps = (
        [vision.RandomResizedCrop(64), vision.RandomRotation(20)],
        [vision.RandomCrop(50), vision.RandomVerticalFlip()],
    )
    alone, together = (piped([RGB] * 24, *maps, workers=workers) for workers in (1, 3))
    np.testing.assert_array_equal(alone, together)
    assert len({image.tobytes() for image in alone}) == 24


def test_two_flips_draw_independently():
    ds.config.set_seed(0)
    flips = [vision.RandomHorizontalFlip(), vision.RandomVerticalFlip()]
    assert len({image.tobytes() for image in piped([RGB] * 40, flips)}) == 4


def test_an_image_and_its_mask_get_the_same_draws():
    for operation in (vision.RandomCrop(9, 2), vision.RandomResizedCrop(9), vision.RandomHorizontalFlip()):
        for _ in range(5):
            image, mask = operation(RGB, RGB[..., 0])
            np.testing.assert_array_equal(image[..., 0], mask)
    with pytest.raises(RuntimeError, match=r"same height and width.*\(37, 53\).*\(30, 53\)"):
        vision.RandomCrop(9)(RGB, RGB[:30])


def test_a_fill_is_red_green_blue():
    for image in (RGB, PIL):
        assert np.asarray(vision.RandomRotation((45, 45), fill_value=(1, 2, 3))(image))[0, 0].tolist() == [1, 2, 3]


def test_several_crops():
    crops = vision.TenCrop((10, 20))(PIL)
    np.testing.assert_array_equal(crops[3], RGB[-10:, -20:])
    np.testing.assert_array_equal(crops[5], RGB[:10, :-21:-1])
    patches = vision.SlicePatches(2, 3, fill_value=9)(RGB)
    np.testing.assert_array_equal(patches[5], np.pad(RGB[19:, 36:], ((0, 1), (0, 1), (0, 0)), constant_values=9))
    np.testing.assert_array_equal(vision.PadToSize((40, 60))(RGB), np.pad(RGB, ((1, 2), (3, 4), (0, 0))))


@pytest.mark.parametrize(
    "operation",
    [
        vision.RandomCropWithBBox((30, 40), 3),
        vision.RandomCropWithBBox(60, pad_if_needed=True),
        vision.RandomHorizontalFlipWithBBox(1),
        vision.RandomVerticalFlipWithBBox(1),
        vision.ResizeWithBBox((74, 159), Inter.NEAREST),
        vision.RandomResizedCropWithBBox(90, interpolation=Inter.NEAREST),
    ],
)
def test_boxes_follow_their_pixels(operation):
    ds.config.set_seed(1)
    image = np.zeros((37, 53), np.uint8)
    image[4:14, 3:23], image[20:, 30:] = 1, 2
    for _ in range(10):
        result, boxes = operation(image, BOXES)
        assert set(boxes[:, 4]) == set(np.unique(result)) - {0}
        for x, y, width, height, label in boxes:
            rows, columns = np.nonzero(result == label)
            found = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
            np.testing.assert_allclose(found, (x, y, x + width, y + height), atol=1)


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: vision.Resize(0), ValueError, "'size'.*got 0"),
        (lambda: vision.Resize((1, 2, 3)), TypeError, r"\(1, 2, 3\)"),
        (lambda: vision.Resize(5, 2), TypeError, "Inter"),
        (lambda: vision.Resize(5)([1]), TypeError, "NumPy or PIL"),
        (lambda: vision.Resize(5)(RGB.ravel()), RuntimeError, "Decode it first"),
        (lambda: vision.Resize(5)(RGB[:0]), RuntimeError, "not empty"),
        (lambda: vision.Resize(2**24)(RGB), RuntimeError, "would be 16777216 by"),
        (lambda: vision.Pad((1, 2, 3)), ValueError, "length 2 or 4"),
        (lambda: vision.Crop((30, 0), 10)(RGB), RuntimeError, r"\(10, 10\) at \(30, 0\).*\(37, 53\)"),
        (lambda: piped([RGB], [vision.Resize(9), vision.RandomCrop(40)]), RuntimeError, "'RandomCrop'.*row 0"),
        (lambda: vision.RandomResizedCrop(5, scale=(1, 0.5)), ValueError, "'scale'"),
        (lambda: vision.FiveCrop(5)(RGB), TypeError, "ToPIL"),
        (lambda: vision.ToPIL()(RGB / 2), TypeError, "float64"),
        (lambda: vision.ResizeWithBBox(5)(RGB, BOXES + 1), RuntimeError, r"\[31.0, 21.0.*53 wide"),
        (lambda: vision.ResizeWithBBox(5)(RGB), RuntimeError, "two columns"),
    ],
)
def test_bad_input_is_explained(call, kind, text):
    with pytest.raises(kind, match=text):
        call()


def test_the_old_paths_keep_their_meanings():
    from sorus.dataset.vision import c_transforms, py_transforms

    file = vision.encode_png(RGB)
    np.testing.assert_array_equal(c_transforms.Decode(rgb=False)(file), RGB[..., ::-1])
    np.testing.assert_array_equal(c_transforms.Decode(True)(file), RGB)
    assert isinstance(py_transforms.Decode()(file), Image.Image)
    operations = [py_transforms.Decode(), py_transforms.ToTensor(), py_transforms.Normalize([0, 0, 1], [1, 1, 2])]
    np.testing.assert_allclose(piped([file], operations)[0][2], (RGB[..., 2] / 255 - 1) / 2, atol=1e-6)


def test_normalize_pad_adds_a_channel_of_zeros():
    result = vision.NormalizePad([1, 2, 3], [2, 2, 2], "float16")(RGB)
    assert result.dtype == np.float16
    np.testing.assert_array_equal(result, np.pad((RGB - [1, 2, 3]) / 2, ((0, 0), (0, 0), (0, 1))))
    assert vision.NormalizePad([1], [2], is_hwc=False)(RGB[..., 0]).shape == (2, 37, 53)
