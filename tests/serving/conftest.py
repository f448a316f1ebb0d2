import pytest

import hf_relx
from tests.serving.servers import serving


@pytest.fixture
def extractor(trained):
    """A test's own, so it may be changed."""
    return hf_relx.Extractor.from_pretrained(trained("cnn"))


@pytest.fixture(scope="module")
def client(trained):
    with serving(hf_relx.Extractor.from_pretrained(trained("cnn"))) as client:
        yield client
