"""The stores that earlier releases wrote."""

import hashlib
import os

from support.project import SOURCE, tree_state

STORES = SOURCE / "tests/fixtures/stores"


def fingerprint(root):
    """Each path's mode and hash, in a form that JSON can hold. The store's one gap is left out."""
    return {path: f"{mode} {hashlib.sha256(os.fsencode(data or b'')).hexdigest()}"
            for path, (mode, data) in tree_state(root).items() if path != "ignored"}
