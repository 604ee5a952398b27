# The bodies that /docs starts from. Each works as it is, given a model's name. The case is synthetic.
fuzz_request:
  model: google/flan-t5-small
  cases:
    - text: A 58-year-old man has a cough, a fever and crackles in one lung. What is the diagnosis?
      choices: {A: Pneumonia, B: Migraine, C: Gout, D: Glaucoma}
      label: A
  options: {turns: 2, replicates: 1, controls: 0}
fuzz_gate_request:
  policy:
    rules: [{metric: accuracy.after, min: 0.7}]
fuzzed_dataset_request: {name: hard-cases, keep: edited}
variants_request:
  instruction: Does the patient take insulin? Answer Yes or No.
  labels: [No, Yes]
  n: 6
model_check_request: {model: google/flan-t5-small}
task_request:
  name: takes-insulin
  labels: [No, Yes]
  variants: ["Does the patient take insulin?"]
task_change:
  variants: ["Does the patient take insulin?", "Pt on insulin?"]
dataset_change: {pinned: true}
ratings_request:
  ratings: [{case: "1", variant: v1, score: 0.75}]
more_variants:
  variants: ["Is insulin among the patient's medicines?"]
collection_request:
  name: Is the patient on insulin?
  description: The model reads a discharge note, and says whether the patient takes insulin.
  expires_in_days: 14
link_request: {expires_in_days: 14}
contribution_request: {instruction: "Pt on insulin?", role: nurse, specialty: cardiology}
