"""The icons as a panel takes them. They are stored that way, since an imaging library would cost the tray 5 MB."""

import io
import zlib
from typing import NamedTuple

from tray_sentry.system.tray import ASSETS, icon_image

SIZES = (16, 22, 24, 32, 48, 64)
_BYTES_PER_PIXEL = 4


class Pixmap(NamedTuple):
    width: int
    height: int
    argb: bytes


def load(state: str) -> list[Pixmap]:
    data = io.BytesIO(zlib.decompress((ASSETS / f"{state}.argb").read_bytes()))
    return [Pixmap(size, size, data.read(size * size * _BYTES_PER_PIXEL)) for size in SIZES]


def render(state: str) -> bytes:
    """What `load` reads: each size in ARGB, compressed."""
    from PIL import Image

    image = icon_image(state)
    data = b""
    for size in SIZES:
        red, green, blue, alpha = image.resize((size, size), Image.Resampling.LANCZOS).split()
        data += Image.merge("RGBA", (alpha, red, green, blue)).tobytes()
    return zlib.compress(data, level=9)
