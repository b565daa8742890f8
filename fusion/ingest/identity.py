"""Ids for records whose own name, such as IMG_0001 or row 1, is one that anybody might use."""

import hashlib

_NAME_CHARS = 60


def with_digest(name: str, *anchors: str) -> str:
    """The name, told apart from its namesakes by what the anchors say."""
    digest = hashlib.sha256("\0".join(anchors).encode(errors="replace")).hexdigest()
    return f"{'-'.join(name.split())[:_NAME_CHARS]}-{digest[:10]}"
