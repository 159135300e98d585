"""The text of another program's file, which is written back in the encoding that it had."""

import codecs
import json
from typing import NamedTuple


class TextFile(NamedTuple):
    text: str
    encoding: str

    def holding(self, text: str) -> bytes:
        """The file's bytes, with `text` in place of its own."""
        return text.encode(self.encoding, "surrogateescape")


def decode(data: bytes) -> TextFile:
    """Bytes of an 8-bit encoding pass through unchanged. Raises ValueError for damaged UTF-16 or UTF-32."""
    encoding: str = json.detect_encoding(data)
    if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        encoding += "-be"  # Otherwise Python writes in this machine's byte order.
    return TextFile(data.decode(encoding, "surrogateescape"), encoding)
