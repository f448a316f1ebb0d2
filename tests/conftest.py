import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def public_corpora():
    if not os.environ.get("HF_RELX_CORPORA"):
        pytest.skip("HF_RELX_CORPORA does not name the folder of public corpora")
    return Path(os.environ["HF_RELX_CORPORA"])
