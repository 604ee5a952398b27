"""Runs an evaluation of real patients on a real vLLM server, and checks it against scikit-learn.

    python -m benchmarks.diabetes130 FOLDER http://127.0.0.1:8000 [--patients N]

FOLDER holds rows of the UCI data set "Diabetes 130-US Hospitals for Years 1999-2008" (Clore,
Cios, DeShazo and Strack, 2014, doi:10.24432/C5230J). The server should be otherwise idle, and
should not have seen these notes, for its token count to be this run's. The variants are
model-written.
"""

import argparse
import csv
import random
import re
import tempfile
from pathlib import Path
from typing import Any

import httpx
from sklearn.metrics import roc_auc_score

from app.cli.display.console import make_console
from app.cli.display.report import show_report
from app.cli.service.client import Client
from app.cli.service.connection import own_service
from app.cli.service.runs import EVALUATIONS, run_all
from app.settings import Settings

VARIANTS = [
    "Is this patient on insulin? Answer Yes or No.",
    "Pt on insulin? Yes/No",
    "Based on the summary above, was insulin among the patient's medications? Yes or No.",
    "You are a ward pharmacist. Does this regimen include insulin? Reply Yes or No.",
    "Could you please check whether the patient takes insulin, and say Yes or No?",
    "Medication review, item 4: insulin therapy. Mark Yes or No.",
]


def read_rows(folder: Path) -> list[dict[str, str]]:
    for path in sorted(folder.glob("*.csv")):
        with path.open(newline="") as file:
            rows = csv.DictReader(file)
            if "patient_nbr" in (rows.fieldnames or ()):
                return list({row["patient_nbr"]: row for row in rows}.values())
    raise SystemExit(f"{folder} holds no CSV file with the column patient_nbr.")


def as_case(row: dict[str, str]) -> dict[str, Any]:
    columns = list(row)
    drugs = columns[columns.index("metformin") : columns.index("change")]
    taken = ", ".join(f"{drug} ({row[drug].lower()})" for drug in drugs if row[drug] != "No")
    race = row["race"].replace("?", "")
    return {
        "id": row["encounter_id"],
        "text": f"{race} {row['gender'].lower()} patient with diabetes, aged "
        f"{row['age'].strip('[)')}. Stayed {row['time_in_hospital']} days. ICD-9 diagnoses: "
        f"{row['diag_1']}, {row['diag_2']}, {row['diag_3']}. Had {row['num_lab_procedures']} "
        f"laboratory tests and {row['num_procedures']} procedures. Diabetes medications: "
        f"{taken or 'none'}. In the year before: {row['number_inpatient']} admissions, "
        f"{row['number_emergency']} emergency visits and {row['number_outpatient']} clinic visits.",
        "label": "No" if row["insulin"] == "No" else "Yes",
        "groups": {"sex": row["gender"], "race": race},
    }


def computed_tokens(server: str) -> float:
    """The prompt tokens that vLLM has computed so far, and not taken from its prefix cache."""
    metrics = httpx.get(f"{server}/metrics").text
    return sum(map(float, re.findall(r'by_source_total.*"local_compute"} (\S+)', metrics)))


def reference_auroc(client: Client, evaluation_id: str, variant: str, patients: int) -> float:
    path = f"/evaluations/{evaluation_id}/predictions?variant={variant}&limit={patients}"
    cells = client.call("GET", path)["items"]
    labels, scores = [cell["label"] == "Yes" for cell in cells], [cell["score"] for cell in cells]
    return float(roc_auc_score(labels, scores))


def main(folder: Path, server: str, patients: int) -> None:
    rows = random.Random(0).sample(read_rows(folder), patients)
    console = make_console()
    with (
        tempfile.TemporaryDirectory() as scratch,
        own_service(
            Settings(database_url=f"sqlite:///{scratch}/a.db", vllm_urls=[server])
        ) as client,
    ):
        request = {
            "model": client.call("GET", "/models")["items"][0]["id"],
            "task": {"name": "on-insulin", "labels": ["No", "Yes"]},
            "variants": VARIANTS,
            "cases": [as_case(row) for row in rows],
        }
        before = computed_tokens(server)
        (run,) = run_all(client, EVALUATIONS, [request])
        computed = computed_tokens(server) - before
        if run.report is None:
            raise SystemExit(str(run.error))
        difference = 0.0
        for name, variant in run.report.variants.items():
            if (auroc := variant.metrics["auroc"].value) is None:
                raise SystemExit(f"The variant {name} has no AUROC. Take more patients.")
            reference = reference_auroc(client, run.id, name, patients)
            difference = max(difference, abs(auroc - reference))
    show_report(console, run, run.report)
    sent = run.usage.prompt_tokens
    console.print(f"Largest difference from scikit-learn's AUROC: {difference:.1e}")
    console.print(
        f"Prompt tokens: {computed:,.0f} computed of {sent:,} sent ({computed / sent:.0%})"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("server")
    parser.add_argument("--patients", type=int, default=200)
    main(**vars(parser.parse_args()))
