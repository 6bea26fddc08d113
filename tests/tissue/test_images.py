import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from verifier_lab.errors import BadInput
from verifier_lab.tissue.images import read_image, to_grey
from verifier_lab.tissue.slides import MAX_IMAGE_BYTES

pytestmark = pytest.mark.filterwarnings("error")

LEVELS = np.add.outer(np.arange(64), 2 * np.arange(96)).astype(np.uint8)  # a slope that is different each way up
GREY = Image.fromarray(LEVELS)
DEEP = LEVELS.astype(np.uint16) * 257


def saved(image, format, **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer, format, **options)
    return buffer.getvalue()


def pgm(magic, maxval, comment=""):
    values = np.rint(LEVELS / 255 * maxval).astype(">u2" if maxval > 255 else "u1")
    text = "\n".join(" ".join(map(str, row)) for row in values).encode()
    return f"{magic}\n{comment}96 64\n{comment}{maxval}\n".encode() + (text if magic == "P2" else values.tobytes())


def turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(GREY.transpose(Image.Transpose.ROTATE_90), "PNG", exif=exif)


def white_is_zero():
    black_is_zero = struct.pack("<HHII", 262, 3, 1, 1)
    return saved(65535 - DEEP, "TIFF").replace(black_is_zero, struct.pack("<HHII", 262, 3, 1, 0))


EXACT = {
    "P5": pgm("P5", 255),
    "P2": pgm("P2", 255),
    "P5 with comments": pgm("P5", 255, "# 12 scanner\n"),
    "P2 with comments": pgm("P2", 255, "# 12 scanner\n"),
    "P2 from Notepad": b"\xef\xbb\xbf" + pgm("P2", 255).replace(b"\n", b"\r\n"),
    "P5 16 bit": pgm("P5", 65535),
    "P2 16 bit": pgm("P2", 65535),
    "P5 12 bit": pgm("P5", 4095),
    "P2 up to 1000": pgm("P2", 1000),
    "PNG": saved(GREY, "PNG"),
    "PNG 16 bit": saved(DEEP, "PNG"),
    "PNG palette": saved(GREY.convert("P"), "PNG"),
    "PNG RGBA": saved(GREY.convert("RGBA"), "PNG"),
    "PNG turned by EXIF": turned_by_exif(),
    "TIFF LZW": saved(GREY.convert("RGB"), "TIFF", compression="tiff_lzw"),
    "TIFF 16 bit": saved(DEEP, "TIFF"),
    "TIFF 16 bit, big-endian": saved(DEEP.astype(">u2"), "TIFF"),
    "TIFF 16 bit, white is zero": white_is_zero(),
    "TIFF float to 1": saved((LEVELS / 255).astype(np.float32), "TIFF"),
    "TIFF float to 255": saved(LEVELS.astype(np.float32), "TIFF"),
    "TIFF with two pages": saved(GREY, "TIFF", save_all=True, append_images=[Image.new("L", (96, 64))]),
}
LOSSY = {
    "P5 up to 100": pgm("P5", 100),
    "JPEG": saved(GREY.convert("RGB"), "JPEG", quality=95),
    "JPEG CMYK": saved(GREY.convert("CMYK"), "JPEG", quality=95),
}


@pytest.mark.parametrize("form", EXACT)
def test_every_lossless_form_gives_the_same_grey_levels(form):
    grey = to_grey(read_image(EXACT[form], "slide"))
    assert grey.dtype == np.float32
    np.testing.assert_allclose(grey, LEVELS / 255, atol=1e-6)


@pytest.mark.parametrize("form", LOSSY)
def test_every_lossy_form_gives_nearly_the_same_grey_levels(form):
    np.testing.assert_allclose(to_grey(read_image(LOSSY[form], "slide")), LEVELS / 255, atol=0.02)


@pytest.mark.parametrize(
    "data",
    [
        saved(Image.new("RGBA", (64, 64)), "PNG"),
        saved(Image.new("LA", (64, 64)), "PNG"),
        saved(Image.new("P", (64, 64)), "PNG", transparency=0),
        saved(Image.new("I;16", (64, 64)), "PNG", transparency=0),
    ],
    ids=["RGBA", "LA", "palette", "16 bit"],
)
def test_transparent_black_reads_as_white_glass(data):
    assert to_grey(read_image(data, "slide")).min() == 1


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_cameras_bits_in_a_16_bit_file_read_as_the_same_picture(bits, format):
    levels = np.rint(LEVELS / 255 * (2**bits - 1)).astype(np.uint16)
    assert np.array_equal(read_image(saved(levels, format), "slide"), LEVELS)


def test_colour_in_the_low_bits_is_refused_rather_than_read_as_dark():
    def png(level):
        rows = (b"\0" + np.full(64 * 3, level, ">u2").tobytes()) * 64
        parts = b"IHDR" + struct.pack(">IIBBBBB", 64, 64, 16, 2, 0, 0, 0), b"IDAT" + zlib.compress(rows), b"IEND"
        chunks = (struct.pack(">I", len(part) - 4) + part + struct.pack(">I", zlib.crc32(part)) for part in parts)
        return b"\x89PNG\r\n\x1a\n" + b"".join(chunks)

    assert to_grey(read_image(png(65535), "slide")).min() == 1
    with pytest.raises(BadInput, match="14 or fewer of its 16 bits"):
        read_image(png(16383), "slide")


def test_a_nearly_black_16_bit_pgm_is_not_brightened():
    data = b"P5 64 64 65535\n" + np.full((64, 64), 200, ">u2").tobytes()
    assert to_grey(read_image(data, "slide")).max() < 0.01


REFUSED = {
    "empty": (b"", "is empty"),
    "text": (b"Dear reader", "is not a PGM, PNG, JPEG or TIFF"),
    "tiny": (saved(Image.new("L", (8, 500)), "PNG"), "only 8 x 500"),
    "not numbers": (saved(np.full((64, 64), np.nan, np.float32), "TIFF"), "not brightness levels"),
    # Headers alone: decoding these would find them cut off instead.
    "huge": (b"P5 6000 6000 255\n", "million pixels"),
    "huge enough for Pillow to warn": (b"P5 10000 10000 255\n", "million pixels"),
    "huge enough for Pillow to refuse": (b"P5 90000 90000 255\n", "million pixels"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_a_bad_file_gets_a_sentence_that_names_it(case):
    data, words = REFUSED[case]
    with pytest.raises(BadInput, match=rf"^mine\.png .*{words}.*\.$"):
        read_image(data, "mine.png")


def test_too_many_bytes_are_refused():
    with pytest.raises(BadInput, match="limit of 50 MB"):
        read_image(bytes(MAX_IMAGE_BYTES + 1), "slide")


@pytest.mark.parametrize("form", ["P2", "P5", "P5 12 bit", "PNG", "JPEG", "TIFF LZW", "TIFF 16 bit"])
def test_half_a_file_is_called_cut_off(form):
    data = (EXACT | LOSSY)[form]
    with pytest.raises(BadInput, match="cut off"):
        read_image(data[: len(data) // 2], "slide")


@given(st.sampled_from(sorted(EXACT | LOSSY)), st.integers(0, 150), st.binary(min_size=1, max_size=4))
def test_a_garbled_header_is_read_or_refused_but_never_crashes(form, at, junk):
    data = (EXACT | LOSSY)[form]
    try:
        assert read_image(data[:at] + junk + data[at + len(junk) :], "slide").mode in ("L", "RGB")
    except BadInput as error:
        assert str(error).startswith("slide ")
