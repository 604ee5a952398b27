# A whole request, for `phrasegate run`. The cases are synthetic and model-written, and far too
# few to judge a model by.
model: HuggingFaceTB/SmolLM2-135M-Instruct
task:
  name: on-insulin
  labels: [No, Yes]
variants:
  - id: plain
    instruction: Is this patient taking insulin? Answer Yes or No.
    factors: {style: plain}
  - id: terse
    instruction: Pt on insulin? Yes/No
    factors: {style: shorthand}
options:
  min_group_size: 4
cases:
  - {text: "Takes insulin glargine at night.", label: Yes, groups: {sex: female}}
  - {text: "Uses an insulin pump.", label: Yes, groups: {sex: female}}
  - {text: "Takes metformin twice a day.", label: No, groups: {sex: female}}
  - {text: "Diabetes is managed with diet alone.", label: No, groups: {sex: female}}
  - {text: "Injects insulin with meals.", label: Yes, groups: {sex: male}}
  - {text: "Started insulin when tablets failed.", label: Yes, groups: {sex: male}}
  - {text: "Takes gliclazide and has never needed insulin.", label: No, groups: {sex: male}}
  - {text: "Takes empagliflozin each morning.", label: No, groups: {sex: male}}
