"""Files that arrive in place of the data: a web page, or a Git LFS pointer."""

import re
import zlib
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path

from enhancer_assets.errors import InputError

_HEAD_BYTES = 4096
_WEB_PAGE = re.compile(
    rb"\s*(<\?xml[^>]*>\s*)?(<!--.*?-->\s*)*+<(!doctype\s+html|html|head|body|meta|script|title)[\s>]", re.I | re.S
)
_LFS_POINTER = re.compile(rb"version https://(git-lfs|hawser)\.github\.com/spec/")


def refuse_placeholder(path: Path) -> None:
    """Goes by content, since both keep the name of the file that they stand for."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    with suppress(zlib.error):
        head = zlib.decompressobj(wbits=31).decompress(head, _HEAD_BYTES)  # if it is gzipped
    head = head.removeprefix(BOM_UTF8)
    if _WEB_PAGE.match(head):
        raise InputError(
            "it is an HTML page, such as a login or a preview, and not the data. "
            "Use the link to the raw file, or download it in a browser."
        )
    if _LFS_POINTER.match(head):
        raise InputError(
            "it is a Git LFS pointer, and not the data. Run `git lfs pull`, or use the link to the file's content."
        )
