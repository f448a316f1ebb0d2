"""Upload a model folder to the Hub in one commit."""

import logging
import shlex
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError
from huggingface_hub.utils import httpx, validate_repo_id

from hf_relx.models.errors import InputError

from .card import CARD_FILE, renamed_card
from .files import model_files

logger = logging.getLogger(__name__)

_HUB_ERRORS = (HfHubHTTPError, httpx.HTTPError, OSError, ValueError)


def check_access(repository: str) -> None:
    """Fail now, and not after training, if the token could not write to the repository."""
    try:
        validate_repo_id(repository)
    except HFValidationError as error:
        raise InputError(f"{repository!r} is not a Hub repository id: {error}") from None
    if not get_token():
        raise InputError(f"uploading to {repository} needs a Hub token: run `hf auth login`, or set HF_TOKEN")
    try:
        user = HfApi().whoami()
    except _HUB_ERRORS as error:
        raise InputError(f"the Hub did not accept the token, which uploading to {repository} needs: {error}") from None
    if user.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise InputError(f"the Hub token can only read, and uploading to {repository} needs one that can write")
    owners = [user["name"], *(organisation["name"] for organisation in user.get("orgs", ()))]
    if "/" in repository and repository.partition("/")[0].lower() not in map(str.lower, owners):
        raise InputError(f"the Hub token cannot write to {repository}; it belongs to {', '.join(owners)}")


def push_model(folder: Path, repository: str, *, public: bool = False) -> None:
    """A new repository is private unless `public`; an existing one stays as it is."""
    files = {path.relative_to(folder).as_posix(): path for path in model_files(folder)}
    api = HfApi()
    try:
        url = api.create_repo(repository, private=not public, exist_ok=True)
        contents: dict[str, Path | bytes] = dict(files)
        if CARD_FILE in files:
            contents[CARD_FILE] = renamed_card(files[CARD_FILE], url.repo_id).encode()
        operations = [CommitOperationAdd(name, content) for name, content in contents.items()]
        api.create_commit(url.repo_id, operations, commit_message="Upload an hf_relx model")
    except _HUB_ERRORS as error:
        retry = shlex.join(["hf-relx", "push", str(folder), repository, *["--public"] * public])
        raise InputError(f"the upload failed: {error}\nThe model in {folder} is whole. To try again: {retry}") from None
    logger.info("Uploaded to %s", url)
