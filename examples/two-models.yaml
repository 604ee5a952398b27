# Several models and tasks in one file, for `phrasegate run`. The cases, the labels and the keyword
# rule's scores are synthetic and model-written, and far too few to judge a model by.
models:
  - {model: google/flan-t5-small, metadata: {family: encoder-decoder}}
  - {model: HuggingFaceTB/SmolLM2-135M-Instruct, metadata: {family: causal}}
group_by: family
tasks:
  - task: {name: on-insulin, labels: [No, Yes]}
    variants: ["Is this patient taking insulin? Answer Yes or No.", "Pt on insulin? Yes/No"]
    cases:
      - {id: a, text: "Takes insulin glargine at night.", label: Yes}
      - {id: b, text: "Uses an insulin pump.", label: Yes}
      - {id: c, text: "Takes metformin twice a day.", label: No}
      - {id: d, text: "Has never needed insulin.", label: No}
    baseline:
      model: keyword rule
      predictions:
        - {case: a, score: 1}
        - {case: b, score: 1}
        - {case: c, score: 0}
        - {case: d, score: 1}
  - task: {name: smoker, labels: [No, Yes]}
    variants: ["Does this patient smoke now? Answer Yes or No.", "Current smoker? Yes/No"]
    cases:
      - {text: "Smokes ten a day.", label: Yes}
      - {text: "Still smokes a pipe.", label: Yes}
      - {text: "Has never smoked.", label: No}
      - {text: "Gave up smoking in 2010.", label: No}
