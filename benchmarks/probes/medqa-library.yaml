# Paths start from the folder given to probes.py.
model: HuggingFaceTB/SmolLM2-360M-Instruct
dataset: {files: medqa/test_1000.jsonl, sample: 160}
options: {edits: library, turns: 2, replicates: 1, tested_flips: 2}
