"""Upload a model folder to the Hub in one commit."""

import json
import logging
import re
import shlex
import time
from collections.abc import Callable, Sequence
from http import HTTPStatus
from itertools import starmap
from pathlib import Path
from typing import Any, TypeVar

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, ModelCard, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx, parse_ratelimit_headers, validate_repo_id

from hf_relx.data.errors import InputError
from hf_relx.hub.files import (
    CARD_FILE,
    CODE_FOLDER,
    CONFIG_FILE,
    PROCESSOR_FILE,
    is_model_file,
    model_files,
    weight_files,
)

logger = logging.getLogger(__name__)

Answer = TypeVar("Answer")

_HUB_ERRORS = (HfHubHTTPError, httpx.HTTPError, OSError, ValueError)
_PASSING_FAULTS = (429, 500, 502, 503, 504)
# The waits of huggingface_hub's own back-off, which it does not apply to creating a repository or to a commit.
_WAIT_SECONDS = (1, 2, 4, 8, 8)
_SNIPPET_MODEL = re.compile(r'(pipeline\("relation-extraction", model=|Extractor\.from_pretrained\()"(?:[^"\\]|\\.)*"')
_PLAIN_CARD = """---
library_name: transformers
tags:
- relation-extraction
- hf_relx
---

A relation extraction model, made with hf_relx.

```python
from transformers import pipeline

extract = pipeline("relation-extraction", model="", trust_remote_code=True)
```
"""


def push_model(folder: Path, repository: str, *, public: bool = False) -> None:
    """Upload a finished model, as `hf-relx push` does."""
    for name in (CONFIG_FILE, PROCESSOR_FILE):
        if not (folder / name).is_file():
            raise InputError(f"{folder} is not a finished model folder: it has no {name}")
    check_access(repository, public=public)
    try:
        push_folder(folder, repository, private=not public)
    except _HUB_ERRORS as error:
        retry = shlex.join(["hf-relx", "push", str(folder), repository]) + (" --public" if public else "")
        raise InputError(f"the upload failed: {error}\nThe model in {folder} is whole. To try again: {retry}") from None


def push_folder(
    folder: Path,
    repository: str,
    *,
    private: bool = True,
    token: str | bool | None = None,
    revision: str | None = None,
    tags: Sequence[str] = (),
    **commit: Any,
) -> str:
    """Upload a folder's model files, with `create_commit`'s options, and return the commit's address."""
    api, commit = HfApi(token=token), {"commit_message": "Upload an hf_relx model", **commit}
    # A repository that exists keeps its visibility.
    url = _retried(api.create_repo, repository, private=private, exist_ok=True)
    if revision and not revision.startswith("refs/pr"):
        _retried(api.create_branch, url.repo_id, branch=revision, exist_ok=True)
    there = _if_served(api.list_repo_files, url.repo_id, revision=revision) or []
    contents: dict[str, Path | bytes] = {path.relative_to(folder).as_posix(): path for path in model_files(folder)}
    stale = []
    if weight_files(folder):
        contents |= _card_to_upload(folder, url.repo_id, tags, is_first=CARD_FILE not in there)
        # Leftovers of the model that was there before would be mistaken for parts of this one.
        stale = [name for name in there if name not in (*contents, CARD_FILE) and _is_replaceable(name)]

    def upload() -> str:
        # A commit uses up its operations.
        added, deleted = starmap(CommitOperationAdd, contents.items()), map(CommitOperationDelete, stale)
        return api.create_commit(url.repo_id, [*added, *deleted], revision=revision, **commit)

    address = _retried(upload)
    logger.info("Uploaded to %s", url)
    return address


def require_token(repository: str) -> None:
    """What can be checked without the network."""
    try:
        validate_repo_id(repository)
    except HFValidationError as error:
        raise InputError(f"{repository!r} is not a Hub repository id: {error}") from None
    if not get_token():
        raise InputError(f"uploading to {repository} needs a Hub token: run `hf auth login`, or set HF_TOKEN")


def check_access(repository: str, *, public: bool) -> None:
    """Fail now, and not after training, if the token cannot write. Only creating the repository shows that for sure."""
    require_token(repository)
    api = HfApi()
    try:
        if (_if_served(api.whoami) or {}).get("auth", {}).get("accessToken", {}).get("role") == "read":
            raise PermissionError("it can only read")
        url = _retried(api.create_repo, repository, private=not public, exist_ok=True)
        _if_served(api.auth_check, url.repo_id, write=True)
    except _HUB_ERRORS as error:
        raise InputError(f"the Hub token cannot write to {repository}: {error}") from None


def _is_replaceable(name: str) -> bool:
    return is_model_file(name) or bool(re.fullmatch(rf"{CODE_FOLDER}/(features|models)_\w+\.py", name))


def _card_to_upload(folder: Path, repository: str, tags: Sequence[str], *, is_first: bool) -> dict[str, bytes]:
    """The folder's card, or a plain one if the repository has none either. Its snippet loads the repository."""
    if (folder / CARD_FILE).exists():
        text = (folder / CARD_FILE).read_text(encoding="utf-8")
    elif is_first:
        text = _PLAIN_CARD
    else:
        return {}
    if tags:
        card = ModelCard(text)
        card.data["tags"] = list(dict.fromkeys([*(card.data.get("tags") or ()), *tags]))
        text = str(card)
    return {CARD_FILE: _SNIPPET_MODEL.sub(lambda found: found[1] + json.dumps(repository), text).encode()}


def _retried(request: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer:
    for wait in _WAIT_SECONDS:
        try:
            return request(*arguments, **options)
        except HfHubHTTPError as error:
            if error.response.status_code not in _PASSING_FAULTS:
                raise
            limit = parse_ratelimit_headers(error.response.headers)
            seconds = limit.reset_in_seconds + 1 if limit and not limit.remaining else wait
            logger.warning("The Hub answered %d; trying again in %d s", error.response.status_code, seconds)
            time.sleep(seconds)
    return request(*arguments, **options)


def _if_served(request: Callable[..., Answer], *arguments: Any, **options: Any) -> Answer | None:
    """Mirrors and private hubs lack some of the Hub's routes."""
    try:
        return _retried(request, *arguments, **options)
    except HfHubHTTPError as error:
        if error.response.status_code != HTTPStatus.NOT_FOUND:
            raise
        return None
