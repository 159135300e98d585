"""The menu bar's version of the icon."""

import io

from PIL import Image, ImageChops

from tray_sentry.system.tray import icon_image

POINTS = 18
_LIGHTEST_KEPT = 170
"""Of 255. Lighter parts fade out, and white is gone."""


def template_png(state: str) -> bytes:
    """Black at twice the size in points, with the white parts cut out. The count stands beside it as text."""
    image = icon_image("notice" if state.startswith("badge") else state)
    red, green, blue, alpha = image.split()
    lightness = ImageChops.darker(red, ImageChops.darker(green, blue))
    whiteness = lightness.point(lambda value: max(0, (value - _LIGHTEST_KEPT) * 3))
    glyph = Image.new("RGBA", image.size)
    glyph.putalpha(ImageChops.subtract(alpha, whiteness))
    data = io.BytesIO()
    glyph.resize((2 * POINTS, 2 * POINTS), Image.Resampling.LANCZOS).save(data, "PNG")
    return data.getvalue()
