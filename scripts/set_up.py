"""Build .venv for the Makefile. Each step finishes what an interrupted run left undone."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = str(VENV / "bin" / "python")
PIPELINE = "en_core_web_sm"
NEW_ENOUGH = "import sys; sys.exit(sys.version_info < (3, 11))"
DOWNLOAD_SECONDS = 60


def main() -> None:
    create_environment()
    site_packages = Path(output_of("import sysconfig; print(sysconfig.get_path('purelib'))"))
    install_packages(site_packages)
    for install in (download_with_spacy, lambda: copy_from_conda_forge(site_packages), give_up):
        if succeeds(PYTHON, f"import spacy; spacy.load({PIPELINE!r})"):
            return
        install()


def create_environment() -> None:
    if not succeeds(PYTHON, "import pip"):
        if not succeeds(sys.executable, NEW_ENOUGH):
            sys.exit(f"hf_relx needs Python 3.11 or later, and {sys.executable} is older. Try: make PYTHON=python3.11")
        subprocess.run([sys.executable, "-m", "venv", str(VENV)], check=True)
    if not succeeds(PYTHON, NEW_ENOUGH):
        sys.exit(f"hf_relx needs Python 3.11 or later, and {VENV} has an older one. Remove it and run make again.")


def install_packages(site_packages: Path) -> None:
    # pip writes INSTALLER after a package's files and commands, yet takes a package without it for installed.
    for metadata in site_packages.glob("*.dist-info"):
        if not (metadata / "INSTALLER").exists():
            shutil.rmtree(metadata)
    subprocess.run([PYTHON, "-m", "ensurepip"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run([PYTHON, "-m", "pip", "install", "-c", "constraints.txt", "-e", ".[dev]"], check=True, cwd=ROOT)


def download_with_spacy() -> None:
    print(f"Downloading {PIPELINE} with spaCy", flush=True)
    command = [PYTHON, "-m", "spacy", "download", PIPELINE, "--retries", "1"]
    # spaCy sets no time limit of its own. In a session of its own, it can be ended along with the pip that it starts.
    download = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        cause = download.communicate(timeout=DOWNLOAD_SECONDS)[1].strip().rpartition("\n")[2]
    except subprocess.TimeoutExpired:
        cause = f"not done after {DOWNLOAD_SECONDS} seconds"
    finally:
        if download.poll() is None:
            os.killpg(download.pid, signal.SIGKILL)
    if download.wait():
        print(f"spaCy's download failed: {cause}", flush=True)


def copy_from_conda_forge(site_packages: Path) -> None:
    if not shutil.which("micromamba"):
        print("micromamba is not installed, so conda-forge's package cannot be used", flush=True)
        return
    print(f"Fetching {PIPELINE} from conda-forge", flush=True)
    # A pipeline works with the spaCy that shares the first two numbers of its version.
    series = output_of("from importlib.metadata import version; print(*version('spacy').split('.')[:2], sep='.')")
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch) / "prefix"
        create = ["micromamba", "create", "--yes", "--quiet", "--no-deps", "--prefix", str(prefix)]
        subprocess.run([*create, "--override-channels", "-c", "conda-forge", f"spacy-model-{PIPELINE}={series}"])
        # Where the package lands depends on whether the prefix has a Python. spaCy finds it by its metadata,
        # so that is copied last.
        if metadata := next(prefix.rglob(f"{PIPELINE}-*.dist-info"), None):
            for folder in (metadata.with_name(PIPELINE), metadata):
                shutil.copytree(folder, site_packages / folder.name, dirs_exist_ok=True)


def give_up() -> None:
    sys.exit(
        f"Could not install spaCy's {PIPELINE}, with spaCy's download or from conda-forge. Get its wheel from "
        f"https://github.com/explosion/spacy-models/releases, run `{PYTHON} -m pip install WHEEL`, and run make again."
    )


def succeeds(python: str, code: str) -> bool:
    return Path(python).exists() and subprocess.run([python, "-c", code], capture_output=True).returncode == 0


def output_of(code: str) -> str:
    return subprocess.check_output([PYTHON, "-c", code], text=True).strip()


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"Set-up stopped because `{' '.join(error.cmd)}` failed. Running make again continues from here.")
    except KeyboardInterrupt:
        sys.exit("Set-up was interrupted. Running make again continues from here.")
