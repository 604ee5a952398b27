description: >-
  Decides whether a patient currently drinks more alcohol than the recommended weekly limit, after
  Ceballos-Arroyo et al. (arXiv 2407.09429). Suits n2c2 2018 cohort selection: a case's text is one
  patient's records, and its label is `met` or `not met` for the criterion ALCOHOL-ABUSE. The
  variants are model-written and not clinically validated.
task:
  name: alcohol-abuse
  type: classification
  labels: ["not met", "met"]
  positive_label: "met"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient currently drink more alcohol than the recommended weekly limit? Answer with
      only Yes or No.
    answers: &answers
      "met": ["Yes"]
      "not met": ["No"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Decide from the records whether the patient's present drinking is above the weekly amount of
      alcohol recommended as a limit. Reply Yes or No and nothing else.
    answers: *answers
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      In one word, Yes or No: is the patient now going over the recommended weekly limit for
      alcohol?
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine whether the patient's current alcohol consumption exceeds the recommended weekly
      maximum. Respond solely with Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The criterion under review is ongoing intake of alcohol in excess of recommended weekly
      limits. State whether this patient satisfies it, confining your response to Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Are the recommended weekly limits on alcohol being exceeded by this individual at present? The
      answer is to be given as Yes or No, without elaboration.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Current EtOH intake > recommended weekly limit? Yes/No only.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Pt now drinking above rec. wkly alcohol max - just Yes or No.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word: EtOH/wk over recommended limit at present?
    answers: *answers
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you check whether this patient is drinking more alcohol these days than the recommended
      weekly limit? Just tell me Yes or No.
    answers: *answers
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I need a simple Yes or No, nothing more. As things stand now, do they have more alcohol in a
      week than the recommended limit allows?
    answers: *answers
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      Thinking of the recommended weekly limit for alcohol, would you say this patient is currently
      over it? One word will do, Yes or No.
    answers: *answers
    factors: {style: conversational}
