"""Times the in-process backend against lm-evaluation-harness's `hf` backend.

python -m benchmarks.speed.in_process PEERS_PYTHON [--notes N]
"""

import argparse
import tempfile
from pathlib import Path

from app.cli.service.connection import own_service
from app.settings import Settings
from benchmarks.speed.work import MODEL, against_harness, evaluate, make_cases, make_request


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("peers", type=Path, help="the python of the peers' environment")
    parser.add_argument("--notes", type=int, default=4)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(database_url=f"sqlite:///{folder}/speed.db", local_models=[MODEL])
        with own_service(settings) as client:
            evaluate(client, make_request(make_cases(1, 10)))  # Loads the weights.
            print(against_harness(client, arguments.peers, arguments.notes))


if __name__ == "__main__":
    main()
