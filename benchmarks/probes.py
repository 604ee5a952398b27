"""Runs a request of benchmarks/probes through the command, on the public data in FOLDER.

python benchmarks/probes.py FOLDER NAME [FLAGS]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from app.documents import read_document

REQUESTS = Path(__file__).with_suffix("")


def main(folder: Path, name: str, flags: list[str]) -> int:
    request = read_document(REQUESTS / f"{name}.yaml")
    if dataset := request.get("dataset"):
        files = dataset["files"] if isinstance(dataset["files"], list) else [dataset["files"]]
        dataset["files"] = [str(folder.resolve() / file) for file in files]
    command = [
        Path(sys.executable).with_name("phrasegate"),
        "run" if "task" in request else "fuzz",
    ]
    with tempfile.TemporaryDirectory() as scratch:
        (file := Path(scratch, "request.json")).write_text(json.dumps(request))
        return subprocess.run([*command, file, *flags], check=False).returncode


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("name", choices=[path.stem for path in REQUESTS.glob("*.yaml")])
    arguments, rest = parser.parse_known_args()
    sys.exit(main(arguments.folder, arguments.name, rest))
