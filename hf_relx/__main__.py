"""`python -m hf_relx`, which is how `accelerate launch -m hf_relx predict ...` runs a command."""

import sys

from hf_relx.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
