import io
import struct

import numpy as np
import pytest
from PIL import Image

import sorus.dataset as ds
from sorus import _core
from sorus.dataset import vision
from sorus.dataset.vision import ImageReadMode, _codecs

RGB = np.random.default_rng(0).integers(256, size=(70, 91, 3), dtype=np.uint8)
PIL = Image.fromarray(RGB)


def encoded(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def by_pillow(file):
    return np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))


def piped(files, operations):
    data = ds.GeneratorDataset([np.frombuffer(file, np.uint8) for file in files], ["image"], shuffle=False)
    return [row[0] for row in data.map(operations).create_tuple_iterator(num_epochs=1, output_numpy=True)]


@pytest.mark.parametrize(
    ("mode", "kind"),
    [("RGB", "JPEG"), ("L", "JPEG"), ("CMYK", "JPEG"), ("P", "PNG"), ("RGBA", "PNG"), ("LA", "PNG"), ("1", "BMP")],
)
def test_every_kind_of_image_becomes_rgb(mode, kind):
    file = encoded(PIL.convert(mode), kind)
    for pixels in (vision.Decode()(file), vision.Decode(to_pil=True)(file), piped([file], vision.Decode())[0]):
        np.testing.assert_array_equal(pixels, by_pillow(file))
    assert vision.RandomCropDecodeResize(8)(file).shape == (8, 8, 3)


def test_sixteen_bits_are_scaled_and_not_clipped():
    file = encoded(Image.fromarray(RGB[..., 0].astype(np.uint16) * 257), "PNG")
    np.testing.assert_array_equal(vision.Decode()(file), RGB[..., [0, 0, 0]])


@pytest.mark.parametrize(
    "options", [{"subsampling": 0}, {"subsampling": 1}, {"subsampling": 2}, {"progressive": True}, {"keep_rgb": True}]
)
def test_a_part_of_a_jpeg_has_the_pixels_of_the_whole(options):
    file, generator = encoded(PIL, **options), np.random.default_rng(1)
    whole = by_pillow(file)
    for _ in range(200):
        top, bottom = sorted(generator.choice(71, 2, replace=False))
        left, right = sorted(generator.choice(92, 2, replace=False))
        step = _core.data_chain(
            [vision.Decode()._step(), vision.Crop((top, left), (bottom - top, right - left))._step()]
        )
        np.testing.assert_array_equal(step.apply((file,))[0], whole[top:bottom, left:right])


def test_an_ordinary_jpeg_needs_no_python(monkeypatch):
    monkeypatch.setattr(_codecs, "open_image", None)
    assert vision.Decode()(encoded(PIL)).shape == RGB.shape


def test_pillow_decodes_when_its_library_is_out_of_reach(monkeypatch):
    monkeypatch.setattr(_codecs, "fsencode", lambda path: b"/absent.so")
    np.testing.assert_array_equal(vision.Decode()(encoded(PIL)), by_pillow(encoded(PIL)))


def test_extra_bytes_and_a_missing_closing_marker_do_no_harm():
    np.testing.assert_array_equal(vision.Decode()(encoded(PIL)[:-2]), by_pillow(encoded(PIL)))
    np.testing.assert_array_equal(vision.Decode()(encoded(PIL) + b"\0\0more"), by_pillow(encoded(PIL)))


def boastful():
    file = encoded(PIL)
    at = file.index(b"\xff\xc0") + 5
    return file[:at] + struct.pack(">2H", 8000, 8000) + file[at + 4 :]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (encoded(PIL)[:-900], "truncated"),
        (encoded(PIL, "PNG")[:-900], "truncated"),
        (b"<html>Not found</html>", "<html>"),
        (b"", "empty"),
        (boastful(), "claims 8000 by 8000"),
    ],
    ids=["jpeg", "png", "html", "empty", "header"],
)
def test_a_damaged_file_is_named_by_its_row(file, text):
    for operations in (
        [vision.Decode(), vision.Crop((0, 0), 4)],
        vision.RandomCropDecodeResize(4),
        vision.Decode(True),
    ):
        with pytest.raises(RuntimeError, match=f"Decode.*{text}.*row 1"):
            piped([encoded(PIL), file], operations)


def test_decoding_twice_is_explained():
    with pytest.raises(RuntimeError, match="decoded already"):
        piped([encoded(PIL)], [vision.Decode(), vision.Decode()])


def test_files_are_written_and_read(tmp_path):
    path = tmp_path / "图 1.png"
    vision.write_png(path, RGB)
    np.testing.assert_array_equal(vision.read_image(path), RGB)
    assert vision.read_image(str(path), ImageReadMode.GRAYSCALE).shape == (70, 91, 1)
    vision.write_jpeg(path, RGB, quality=90)
    assert vision.read_file(path).tobytes() == encoded(PIL, quality=90)
    assert vision.get_image_size(PIL) == vision.get_image_size(RGB) == [70, 91]
    with pytest.raises(RuntimeError, match="absent"):
        vision.read_image(tmp_path / "absent")
    with pytest.raises(RuntimeError, match=r"\[1, 100\], but got 0"):
        vision.encode_jpeg(RGB, 0)


def test_videos_are_read(tmp_path):
    av, path = pytest.importorskip("av"), tmp_path / "clip.avi"
    with av.open(str(path), "w") as container:
        stream = container.add_stream("png", rate=10, width=91, height=70, pix_fmt="rgb24")
        for number in range(5):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(RGB + number, format="rgb24")))
        container.mux(stream.encode())
    frames, _, rates = vision.read_video(path, 0.25, 0.25, "sec")
    np.testing.assert_array_equal(frames, [RGB + 2, RGB + 3])
    assert rates == {"video_fps": 10}
    assert vision.read_video_timestamps(path) == ([0, 1, 2, 3, 4], 10)
    assert vision.DecodeVideo()(vision.read_file(path))[0].shape == (5, 70, 91, 3)
