"""Where a case keeps its state: folders, and schemas if the store is in PostgreSQL."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from msgspec.structs import replace

from turnproof.hosts.postgres import schemas
from turnproof.wire.messages import Identity, Open


class CaseStorage:
    def __init__(self, scratch: Path, *, same_path: bool = False) -> None:
        # The folder's name must not tell the target which scenario this is.
        self.root = Path(tempfile.mkdtemp(prefix="case-", dir=scratch))
        # What the last case could not clear away keeps this one from having the path.
        if same_path and not (usual := scratch / f"case-{os.getpid()}").exists():
            self.root = self.root.rename(usual)
        self._schemas = f"turnproof_{hashlib.sha256(bytes(self.root)).hexdigest()[:12]}"
        self._has_schemas = False
        self._made = 0

    def new(self, opening: Open, identity: Identity) -> Open:
        self._made += 1
        folder = self.root / str(self._made)
        folder.mkdir()
        self._has_schemas = any(s.postgres and s.name == opening.store for s in identity.stores)
        schema = schemas.create(self._schemas) if self._has_schemas else None
        return replace(opening, folder=str(folder), schema=schema)

    def clear(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)
        if self._has_schemas:
            schemas.drop(self._schemas)
