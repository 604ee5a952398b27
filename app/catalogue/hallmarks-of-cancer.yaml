description: >-
  Finds which of the ten hallmarks of cancer a text gives evidence of, after Labrak et al. (arXiv
  2307.12114). Suits the Hallmarks of Cancer corpus (HoC): a case's text is an abstract or one of
  its sentences, and its label is the list of hallmarks, empty where there are none. The variants
  are model-written and not clinically validated.
task:
  name: hallmarks-of-cancer
  type: multilabel
  labels:
    - "sustaining proliferative signaling"
    - "evading growth suppressors"
    - "resisting cell death"
    - "enabling replicative immortality"
    - "inducing angiogenesis"
    - "activating invasion and metastasis"
    - "genomic instability and mutation"
    - "tumor promoting inflammation"
    - "cellular energetics"
    - "avoiding immune destruction"
  metric: micro_f1
variants:
  - id: plain-1
    instruction: |-
      Which of these hallmarks of cancer does the text give evidence of?
      {labels}
      List the names of all that apply, or write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Here are the hallmarks of cancer: {labels}. Name every one for which the text above gives
      evidence. If there is none, answer "None".
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Identify each hallmark of cancer for which the preceding passage provides evidence, selecting
      from the following: {labels}. List all applicable names; where none applies, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: |-
      Hallmarks of cancer under consideration: {labels}.
      All those evidenced in the passage are to be listed by name. In the absence of any, state "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Cancer hallmarks w/ evidence in text? Options: {labels}. Name all that apply, else "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: |-
      {labels}
      Of these cancer hallmarks, list all evidenced above, by name; "None" if nil.
    factors: {style: shorthand}
