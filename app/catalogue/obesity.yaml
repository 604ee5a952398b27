description: >-
  Decides whether a patient has obesity, after Ceballos-Arroyo et al. (arXiv 2407.09429). Suits the
  i2b2 2008 obesity challenge: a case's text is a discharge summary, and its label is the intuitive
  judgment for Obesity, Y or N (leave out the questionable ones). The variants are model-written and
  not clinically validated.
task:
  name: obesity
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient have obesity? Answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Decide from the note whether the patient is obese. Reply Yes or No and nothing else.
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      In one word, Yes or No: is obesity one of the patient's conditions?
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      On the basis of the preceding documentation, determine whether obesity is present in this
      patient. Respond solely with Yes or No.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The condition under review is obesity. State whether the patient is affected by it, confining
      your response to Yes or No.
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Is the individual described above obese? The answer is to be given as Yes or No, without
      elaboration.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt obese? Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Obesity - present in this pt? Just Yes or No.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word: pt w/ obesity?
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Having read the note, would you say this patient is obese? Just tell me Yes or No.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm going through this chart and need a simple Yes or No, nothing more. Do they have obesity?
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What about obesity, is that something this patient has? One word will do, Yes or No.
    factors: {style: conversational}
