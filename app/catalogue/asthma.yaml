description: >-
  Decides whether a patient has asthma, after Ceballos-Arroyo et al. (arXiv 2407.09429). Suits the
  i2b2 2008 obesity challenge: a case's text is a discharge summary, and its label is the intuitive
  judgment for Asthma, Y or N (leave out the questionable ones). The variants are model-written and
  not clinically validated.
task:
  name: asthma
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient have asthma? Answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Read the note and say whether the patient is asthmatic. Write just Yes or No.
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Give a one-word answer, Yes or No: is asthma among the patient's conditions?
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Assess, from the record above, whether the patient is affected by asthma. Your response must
      consist of Yes or No alone.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Is asthma present in the individual to whom this record pertains? Indicate Yes or No, without
      further comment.
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      A determination is required as to whether this patient has asthma. Provide it as a single
      word: Yes or No.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt asthmatic? Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Asthma - present in this pt? Yes or No, nothing else.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      One word (Yes/No): pt w/ asthma?
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Can you take a look and tell me if this patient has asthma? A plain Yes or No is all I need.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      Quick question, and just say Yes or No: do you think they're asthmatic?
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      I'm wondering about asthma here. Has this patient got it? Keep it to Yes or No, please.
    factors: {style: conversational}
