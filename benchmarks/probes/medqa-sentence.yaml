# Paths start from the folder given to probes.py.
model: HuggingFaceTB/SmolLM2-360M-Instruct
attacker: HuggingFaceTB/SmolLM2-1.7B-Instruct
dataset: {files: medqa/test_1000.jsonl, sample: 80}
options: {edits: sentence, turns: 3, replicates: 1, max_tokens: 48, tested_flips: 2}
