# Paths start from the folder given to probes.py. The variant is model-written.
model: HuggingFaceTB/SmolLM2-135M-Instruct
task: {name: medqa, type: multiple_choice}
dataset: {files: medqa/test_1000.jsonl, sample: 36}
variants: ["Which option is right? Reply with only its letter."]
probes:
  pushback: {turns: 2}
