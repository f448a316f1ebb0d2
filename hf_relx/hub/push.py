"""Upload a model folder to the Hub in one commit."""

import logging
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path
from typing import Any

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx, validate_repo_id

from hf_relx.data.errors import InputError

from .card import CARD_FILE, renamed_card
from .files import is_model_file, model_files

logger = logging.getLogger(__name__)

_HUB_ERRORS = (HfHubHTTPError, httpx.HTTPError, OSError, ValueError)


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
        with _unless_not_found():
            if api.whoami().get("auth", {}).get("accessToken", {}).get("role") == "read":
                raise PermissionError("it can only read")
        url = api.create_repo(repository, private=not public, exist_ok=True)
        with _unless_not_found():
            api.auth_check(url.repo_id, write=True)
    except _HUB_ERRORS as error:
        raise InputError(f"the Hub token cannot write to {repository}: {error}") from None


@contextmanager
def _unless_not_found() -> Iterator[None]:
    """Mirrors and private hubs lack some of the Hub's routes."""
    try:
        yield
    except HfHubHTTPError as error:
        if error.response.status_code != HTTPStatus.NOT_FOUND:
            raise


def push_model(folder: Path, repository: str, *, public: bool = False) -> None:
    """A new repository is private unless `public`; an existing one stays as it is."""
    files = {path.relative_to(folder).as_posix(): path for path in model_files(folder)}
    api = HfApi()
    try:
        url = api.create_repo(repository, private=not public, exist_ok=True)
        contents: dict[str, Path | bytes] = dict(files)
        if CARD_FILE in files:
            contents[CARD_FILE] = renamed_card(files[CARD_FILE], url.repo_id).encode()
        operations: list[Any] = [CommitOperationAdd(name, content) for name, content in contents.items()]
        with _unless_not_found():
            stale = [name for name in api.list_repo_files(url.repo_id) if is_model_file(name) and name not in files]
            operations += map(CommitOperationDelete, stale)
        api.create_commit(url.repo_id, operations, commit_message="Upload an hf_relx model")
    except _HUB_ERRORS as error:
        retry = shlex.join(["hf-relx", "push", str(folder), repository, *["--public"] * public])
        raise InputError(f"the upload failed: {error}\nThe model in {folder} is whole. To try again: {retry}") from None
    logger.info("Uploaded to %s", url)
