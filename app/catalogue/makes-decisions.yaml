description: >-
  Decides whether a patient makes their own medical decisions, after Ceballos-Arroyo et al. (arXiv
  2407.09429). Suits n2c2 2018 cohort selection: a case's text is one patient's records, and its
  label is `met` or `not met` for the criterion MAKES-DECISIONS. The variants are model-written and
  not clinically validated.
task:
  name: makes-decisions
  type: classification
  labels: ["not met", "met"]
  positive_label: "met"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient make their own medical decisions? Answer with only Yes or No.
    answers: &answers
      "met": ["Yes"]
      "not met": ["No"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Work out from the records whether the patient makes decisions about their medical care for
      themselves. Reply Yes or No and nothing else.
    answers: *answers
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      In one word, Yes or No: is the patient the one who makes the decisions about their medical
      care?
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine whether decisions concerning this patient's medical care are made by the patient
      personally. Respond solely with Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The criterion under review is that the patient acts as their own medical decision-maker. State
      whether it is satisfied, confining your response to Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Does the individual described above take medical decisions on their own behalf? The answer is
      to be given as Yes or No, without elaboration.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt makes own medical decisions? Yes/No only.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Medical decision-maker = pt themselves? Just Yes or No.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word - decisions re: medical care made by pt (self)?
    answers: *answers
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you check whether this patient makes their medical decisions for themselves? Just tell
      me Yes or No.
    answers: *answers
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm going through this chart and need a simple Yes or No, nothing more. When it comes to their
      medical care, do they make their own decisions?
    answers: *answers
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      About this patient's medical decisions: is it the patient who makes them? One word will do,
      Yes or No.
    answers: *answers
    factors: {style: conversational}
