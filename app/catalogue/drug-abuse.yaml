description: >-
  Decides whether a patient abuses drugs or has done so in the past, after Ceballos-Arroyo et al.
  (arXiv 2407.09429). Suits n2c2 2018 cohort selection: a case's text is one patient's records, and
  its label is `met` or `not met` for the criterion DRUG-ABUSE. The variants are model-written and
  not clinically validated.
task:
  name: drug-abuse
  type: classification
  labels: ["not met", "met"]
  positive_label: "met"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Has this patient ever abused drugs, now or in the past? Answer with only Yes or No.
    answers: &answers
      "met": ["Yes"]
      "not met": ["No"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Decide from the records whether the patient has current or past drug abuse. Reply Yes or No
      and nothing else.
    answers: *answers
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      In one word, Yes or No: does the patient abuse drugs, or did they at any earlier time?
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine whether the patient described above has engaged in drug abuse, either at present or
      previously. Respond solely with Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The criterion under review is abuse of drugs at any time, past or present. State whether this
      patient satisfies it, confining your response to Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Is drug abuse, whether ongoing or prior, part of this individual's history? The answer is to
      be given as Yes or No, without elaboration.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Drug abuse, active or prior? Yes/No only.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Pt w/ current or past hx of drug abuse - just Yes or No.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word: pt ever abused drugs (now or previously)?
    answers: *answers
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you check whether this patient has ever abused drugs? It counts whether it's going on
      now or happened in the past. Just tell me Yes or No.
    answers: *answers
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm going through this chart and need a simple Yes or No, nothing more. Are they abusing
      drugs, or have they before?
    answers: *answers
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      So, what about drug abuse? Has that ever applied to this patient, these days or earlier on?
      One word will do, Yes or No.
    answers: *answers
    factors: {style: conversational}
