"""Which spaCy pipelines are installed, found out without the second that importing spaCy takes."""

from importlib.metadata import entry_points

from hf_relx.data.errors import InputError


def is_installed(name: str) -> bool:
    return any(entry.name == name for entry in entry_points(group="spacy_models"))


def require_installed(name: str) -> None:
    # spacy.load imports any package that it is given, and the name may come from a downloaded config.
    if not is_installed(name):
        raise InputError(f"{name!r} is not an installed spaCy pipeline. If it is one: python -m spacy download {name}")
