import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public corpora and models, which are not ours to commit."""
    if not os.environ.get("BT_HF_SHARED"):
        pytest.skip("set BT_HF_SHARED to the folder of test corpora and models")
    return Path(os.environ["BT_HF_SHARED"])
