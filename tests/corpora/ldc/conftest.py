import datasets
import huggingface_hub
import pytest

from tests.corpora.ldc.render import write_lists


@pytest.fixture(autouse=True)
def lists_folder(tmp_path_factory, monkeypatch):
    """Every test has caches of its own, and lists on disk, so that none downloads anything by accident."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", folder / "datasets")
    monkeypatch.setattr(huggingface_hub.utils._cache_assets, "HF_ASSETS_CACHE", folder / "assets")
    monkeypatch.setenv("HF_RELX_SPLITS", str(folder / "splits"))
    write_lists(folder / "splits", "ace05-bc-pm13", {"bc0.files": ["bc_a"], "bc1.files": ["bc_b"]})
    return folder / "splits"


@pytest.fixture
def log(caplog):
    caplog.set_level("INFO", logger="hf_relx")
    return caplog
