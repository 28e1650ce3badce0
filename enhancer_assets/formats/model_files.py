"""A stored model: a `.keras` or `.skops` archive, neither of which runs code on loading, plus `card.json`."""

import io
import json
import zipfile
from dataclasses import dataclass
from typing import Any

from enhancer_assets.errors import InputError

MODEL_FORMAT = 1
_CARD = "card.json"
_SKOPS_TRUSTED = ["sklearn.tree._tree.Tree"]


@dataclass(frozen=True)
class ModelFile:
    suffix: str
    archive: bytes
    card: dict[str, Any]  # the model's name, settings, assembly and format version

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO(self.archive)
        with zipfile.ZipFile(buffer, "a") as archive:
            archive.writestr(zipfile.ZipInfo(_CARD), json.dumps(self.card | {"format": MODEL_FORMAT}, indent=1))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, suffix: str, content: bytes) -> "ModelFile":
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            card = json.loads(archive.read(_CARD))
        if card["format"] > MODEL_FORMAT:
            raise InputError(
                f"This model is in format {card['format']}, from a newer release. Upgrade enhancer-assets."
            )
        return cls(suffix, content, card)

    @classmethod
    def of_estimator(cls, estimator: Any, card: dict[str, Any]) -> "ModelFile":
        import skops.io

        return cls(".skops", skops.io.dumps(estimator, compression=zipfile.ZIP_DEFLATED), card)

    def estimator(self) -> Any:
        import skops.io

        return skops.io.loads(self.archive, trusted=_SKOPS_TRUSTED)
