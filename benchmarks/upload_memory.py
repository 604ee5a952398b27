"""The service's peak memory while it imports 100,000 notes of 4 kB. For Linux.

python -m benchmarks.upload_memory
"""

import csv
import re
import tempfile
import time
from pathlib import Path

from tests.support.processes import serving

NOTES = 100_000
FILLER = "The night was calm, and the patient slept well.\n" * 84


def main(folder: Path) -> None:
    with (path := folder / "notes.csv").open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["id", "text", "label", "sex"])
        rows.writerows([n, f"Note {n}. {FILLER}", n % 2, "FM"[n % 3 % 2]] for n in range(NOTES))
    database = f"sqlite:///{folder}/a.db"
    with (
        serving(folder / "log", database_url=database) as (process, client),
        path.open("rb") as file,
    ):
        started = time.monotonic()
        dataset = client.post("/v1/datasets", files={"file": file}, timeout=None).raise_for_status()
        seconds = time.monotonic() - started
        peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
    print(
        f"{dataset.json()['n_cases']:,} cases, {path.stat().st_size / 1e6:.0f} MB: "
        f"{seconds:.0f} s, peak memory {int(peak) / 1024:.0f} MiB"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
