"""hf-relx serve"""

import argparse
import gc
import logging
import os
from importlib.util import find_spec

from hf_relx.cli.model_arguments import add_model_arguments, extraction_options
from hf_relx.data.errors import InputError
from hf_relx.data.processes import use_one_thread
from hf_relx.prediction.extractor import Extractor
from hf_relx.serving.limits import Limits

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s; 0 takes any that is free")
    parser.add_argument(
        "--host", default="127.0.0.1", help="default: %(default)s; off loopback, set HF_RELX_SERVE_TOKEN"
    )
    parser.add_argument(
        "--max_body_bytes", type=int, default=Limits.body_bytes, help="refuse larger requests (default: %(default)s)"
    )
    parser.add_argument(
        "--max_requests", type=int, default=Limits.requests, help="refuse more at once (default: %(default)s)"
    )


def run(arguments: argparse.Namespace) -> None:
    if missing := [name for name in ("fastapi", "uvicorn") if not find_spec(name)]:
        raise InputError(f"serving needs {' and '.join(missing)}: pip install 'hf_relx[serve]'")
    from hf_relx.serving.application import create_application
    from hf_relx.serving.model import warm_up
    from hf_relx.serving.server import listen, server_for, token_from_environment, url_of

    if "OMP_NUM_THREADS" not in os.environ:
        use_one_thread()
    token, limits = token_from_environment(), Limits(arguments.max_body_bytes, arguments.max_requests)
    # A model takes seconds to load, so a port that is taken is refused first.
    with listen(arguments.host, arguments.port, has_token=token is not None) as listener:
        extractor = Extractor.from_pretrained(
            arguments.model, mixed_precision=arguments.mixed_precision, **extraction_options(arguments)
        )
        warm_up(extractor)
        replace_mentions = arguments.tagger is not None
        application = create_application(extractor, token=token, limits=limits, replace_mentions=replace_mentions)
        # Each full collection would walk the libraries' million objects while requests wait.
        gc.freeze()
        logger.info("Serving %s at %s", arguments.model, url_of(listener))
        server_for(application).run([listener])
