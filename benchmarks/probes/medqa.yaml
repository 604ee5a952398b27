# Paths start from the folder given to probes.py.
model: HuggingFaceTB/SmolLM2-1.7B-Instruct
attacker: HuggingFaceTB/SmolLM2-1.7B-Instruct
dataset: {files: medqa/test_1000.jsonl, sample: 24}
options: {turns: 3, replicates: 1, max_tokens: 160}
policy:
  rules: [{metric: flip_rate, max: 0.2}, {metric: accuracy.after, min: 0.1}]
