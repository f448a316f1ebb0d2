"""accelerate launch train.py [RECIPE.yaml] [options]; the same as `hf-relx train`."""

import sys

from hf_relx.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
