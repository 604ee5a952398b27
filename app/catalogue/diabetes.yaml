description: >-
  Decides whether a patient has diabetes mellitus, after Ceballos-Arroyo et al. (arXiv 2407.09429).
  Suits the i2b2 2008 obesity challenge: a case's text is a discharge summary, and its label is the
  intuitive judgment for Diabetes, Y or N (leave out the questionable ones). The variants are
  model-written and not clinically validated.
task:
  name: diabetes
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient have diabetes? Answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Say whether the patient in the note is diabetic. Use one word, Yes or No.
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Reply with just Yes or No: is diabetes among this patient's conditions?
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Having reviewed the record, determine whether the patient has diabetes mellitus. The response
      shall be Yes or No alone.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Is diabetes mellitus present in the individual described? Kindly restrict your answer to Yes
      or No.
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      This record is being reviewed for diabetes mellitus. Indicate, solely by Yes or No, whether
      the patient is affected.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt diabetic? Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      DM - present in this pt? Yes or No, one word.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Just Yes/No: pt w/ diabetes?
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Would you mind checking whether this patient has diabetes? All I need is a Yes or No.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      Just a Yes or No on this one, please: are they diabetic?
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      I was wondering about diabetes. Do you think this patient has it? Tell me Yes or No and leave
      it at that.
    factors: {style: conversational}
