description: >-
  Finds which of seven topics a COVID-19 article covers, after Labrak et al. (arXiv 2307.12114).
  Suits the BioCreative VII LitCovid corpus: a case's text is an article's title and abstract, and
  its label is the list of topics. The variants are model-written and not clinically validated.
task:
  name: litcovid
  type: multilabel
  labels:
    - "Treatment"
    - "Diagnosis"
    - "Prevention"
    - "Mechanism"
    - "Transmission"
    - "Epidemic Forecasting"
    - "Case Report"
  metric: micro_f1
variants:
  - id: plain-1
    instruction: |-
      Which of these topics does this COVID-19 article cover?
      {labels}
      List the names of all that apply, or write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      The possible topics are {labels}. Name every one that the COVID-19 article above covers. If it
      covers none, answer "None".
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Assign to the preceding COVID-19 article each topic that it addresses, selecting from the
      following: {labels}. List all applicable names; where none applies, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: |-
      Topics under consideration: {labels}.
      All those addressed by this COVID-19 publication are to be listed by name. In the absence of any, state "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Topics covered in this COVID-19 paper? Options: {labels}. Name all that apply, else "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: |-
      {labels}
      Of these topics, list all covered by COVID-19 article above, by name; "None" if nil.
    factors: {style: shorthand}
