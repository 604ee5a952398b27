description: >-
  Decides whether a patient speaks English, after Ceballos-Arroyo et al. (arXiv 2407.09429). Suits
  n2c2 2018 cohort selection: a case's text is one patient's records, and its label is `met` or `not
  met` for the criterion ENGLISH. The variants are model-written and not clinically validated.
task:
  name: speaks-english
  type: classification
  labels: ["not met", "met"]
  positive_label: "met"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient speak English? Answer with only Yes or No.
    answers: &answers
      "met": ["Yes"]
      "not met": ["No"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Decide from the records whether the patient can speak English. Reply Yes or No and nothing
      else.
    answers: *answers
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      In one word, Yes or No: is English a language that the patient speaks?
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine whether the patient described above is able to speak English. Respond solely with
      Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The criterion under review is the ability to speak English. State whether this patient
      satisfies it, confining your response to Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Is English spoken by the individual to whom these records pertain? The answer is to be given
      as Yes or No, without elaboration.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt speaks English? Yes/No only.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Language: English-speaking pt? Just Yes or No.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word - pt able to speak Eng?
    answers: *answers
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you check whether this patient speaks English? Just tell me Yes or No.
    answers: *answers
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm going through this chart and need a simple Yes or No, nothing more. Can they speak
      English?
    answers: *answers
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What do you think, is this patient someone who speaks English? One word will do, Yes or No.
    answers: *answers
    factors: {style: conversational}
