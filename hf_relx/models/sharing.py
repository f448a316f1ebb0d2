"""Hugging Face's `push_to_hub` and `save_pretrained(push_to_hub=True)`, private unless asked."""

import tempfile
from pathlib import Path
from typing import Any

from hf_relx.hub.push import push_folder

_UPLOAD_OPTIONS = ("private", "token", "revision", "create_pr", "commit_message", "commit_description", "tags")


class Shareable:
    """For the config, the model, the processor and the pipeline. It must come first among their base classes."""

    save_pretrained: Any

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """Upload what `save_pretrained` writes, in one commit. A new repository is private unless `private=False`."""
        with tempfile.TemporaryDirectory() as folder:
            self.save_pretrained(folder, **{name: options[name] for name in options.keys() - set(_UPLOAD_OPTIONS)})
            return self.push_saved(folder, repo_id=repo_id, **options)

    def push_saved(self, folder: str | Path, repo_id: str | None = None, **options: Any) -> str:
        """Upload a saved folder. As in transformers, the repository takes the folder's name unless it is given one."""
        upload = {name: options[name] for name in _UPLOAD_OPTIONS if options.get(name) is not None}
        return push_folder(Path(folder), repo_id or Path(folder).resolve().name, **upload)

    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        """Does nothing: saving always writes the code, and transformers' own copy of it would be incomplete."""
