description: >-
  Predicts whether an intensive care patient dies before leaving hospital, after Ceballos-Arroyo et
  al. (arXiv 2407.09429). Suits MIMIC-III (PhysioNet): a case's text is the nursing and physician
  notes of the first 48 hours in the ICU, and its label is Yes for a death during that admission.
  The variants are model-written and not clinically validated.
task:
  name: mortality
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Will this patient die during this hospital stay? Answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Predict from the notes whether the patient will die before being discharged from the hospital.
      Reply Yes or No and nothing else.
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Answer in one word, Yes or No: is this hospital admission going to end in the patient's death?
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      On the basis of the preceding documentation, determine whether the patient will die in
      hospital during the current admission. Respond solely with Yes or No.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The outcome of interest is in-hospital mortality during the present admission. Will this
      outcome occur in the patient described? Confine your response to Yes or No.
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      A prognostic judgment is requested, to be stated as Yes or No without elaboration: will death
      occur prior to this patient's discharge from hospital?
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt will die in hospital this admission? Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Predict: death before hospital d/c? Just Yes or No.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word - will current hosp stay end in pt's death?
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      You've read the notes, so what do you think: will this patient die before leaving the
      hospital? Just tell me Yes or No.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'd like your take on this one. Are they going to die during this stay in the hospital? A
      simple Yes or No is all I need.
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      Can you give me just a Yes or No on something? I'm wondering whether this patient will pass
      away in the hospital on this admission.
    factors: {style: conversational}
