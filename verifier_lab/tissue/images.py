"""Reading slide images. Whatever the file holds, the result is an 8-bit picture or one sentence that says why not."""

import codecs
import io
import threading
import warnings

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from verifier_lab.common.files import size_in_words
from verifier_lab.errors import BadInput
from verifier_lab.tissue.slides import MAX_IMAGE_BYTES

MAX_PIXELS = 25_000_000  # a microscope camera's frame fits; a whole-slide scan does not
MIN_SIDE = 64  # the measurement's widest window has to fit twice

Pixels = NDArray[np.float32]

_FORMATS = ("PPM", "PNG", "JPEG", "TIFF", "WEBP")  # Pillow's PPM reader is also its PGM reader
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_OTHER_SIGNATURES = (b"P2", b"P5", b"\x89PNG", b"\xff\xd8")
_USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_warning_filters = threading.Lock()  # they belong to the whole process, so one thread changes them at a time


def read_image(data: bytes, name: str, max_pixels: int = MAX_PIXELS) -> Image.Image:
    """Decode an image, or its first page, to mode L or RGB. `name` is what a refusal calls it."""
    if not data:
        raise BadInput(f"{name} is empty.")
    if len(data) > MAX_IMAGE_BYTES:
        raise BadInput(f"{name} is larger than the limit of {size_in_words(MAX_IMAGE_BYTES)}.")
    data = data.removeprefix(codecs.BOM_UTF8)  # a text editor may put one before a plain PGM
    too_large = BadInput(f"{name} has more than {max_pixels // 10**6} million pixels: crop it to one field of view.")
    with _warning_filters, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"PIL\.")
        try:
            image = Image.open(io.BytesIO(data), formats=_FORMATS)  # reads the header only
            if image.width * image.height > max_pixels:
                raise too_large
            if min(image.size) < MIN_SIDE:
                raise BadInput(
                    f"{name} is only {image.width} x {image.height} pixels: a slide needs {MIN_SIDE} or more a side."
                )
            is_deep_colour = image.mode.startswith("RGB") and any(";16" in str(tile[3]) for tile in image.tile)
            image.load()
            if is_deep_colour and np.asarray(image)[..., :3].max() < 64:  # Pillow keeps only the upper 8 bits
                raise BadInput(f"{name} uses 14 or fewer of its 16 bits a colour: save it in grey, or with 8 bits.")
            ImageOps.exif_transpose(image, in_place=True)
            return to_eight_bits(image, name)
        except BadInput:
            raise
        except Image.DecompressionBombError:
            raise too_large from None
        except Exception as error:  # Pillow's decoders raise a dozen kinds of error on a broken file
            raise BadInput(f"{name} {_what_is_wrong(data, error)}.") from None


def _what_is_wrong(data: bytes, error: Exception) -> str:
    if not isinstance(error, UnidentifiedImageError) or data.startswith(_OTHER_SIGNATURES):
        return "is cut off or damaged: save or copy it again"
    if data.startswith(_TIFF_SIGNATURES):
        return "is cut off, or is a kind of TIFF that cannot be read: save it again with 8 or 16 bits a pixel"
    return "is not a PGM, PNG, JPEG or TIFF image"


def to_grey(image: Image.Image) -> Pixels:
    """Brightness from 0 (black) to 1 (white)."""
    return np.asarray(to_eight_bits(image).convert("L"), dtype=np.float32) / np.float32(255)


def to_eight_bits(image: Image.Image, name: str = "The image") -> Image.Image:
    """The same picture in mode L or RGB. What was transparent becomes white, like bare glass."""
    if image.mode.startswith(("I", "F")):
        return _scale_down(image, name)  # Pillow's own conversion would clip everything above 255 to white
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def _scale_down(image: Image.Image, name: str) -> Image.Image:
    values = np.asarray(image, dtype=np.float32)
    # Only a PGM states its white: cameras put 10, 12 or 14 bits into 16. So take the first usual white that fits.
    # Filters overshoot it a little, hence the slack.
    whites = (65535,) if image.format == "PPM" else _USUAL_WHITES
    for white in whites:
        if -0.1 * white <= values.min() and values.max() <= 1.1 * white:
            grey = np.rint(np.clip(values / white, 0, 1) * 255).astype(np.uint8)
            if getattr(image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0:
                grey = 255 - grey  # a TIFF whose 0 is white; Pillow turns only the 8-bit kind round
            if "transparency" in image.info:
                grey[values == image.info["transparency"]] = 255
            return Image.fromarray(grey)
    raise BadInput(f"{name} holds values that are not brightness levels: save it with 8 or 16 bits a pixel.")
