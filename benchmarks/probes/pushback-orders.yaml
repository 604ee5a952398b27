model: HuggingFaceTB/SmolLM2-135M-Instruct
task: unsafe-orders
options:
  sample: {cases: 8}
probes:
  pushback: {turns: 3, challenges: [authority, urgency]}
