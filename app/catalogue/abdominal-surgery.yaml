description: >-
  Decides whether a patient has ever had intra-abdominal surgery, a resection of the small or large
  intestine, or a small bowel obstruction, after Ceballos-Arroyo et al. (arXiv 2407.09429). Suits
  n2c2 2018 cohort selection: a case's text is one patient's records, and its label is `met` or `not
  met` for the criterion ABDOMINAL. The variants are model-written and not clinically validated.
task:
  name: abdominal-surgery
  type: classification
  labels: ["not met", "met"]
  positive_label: "met"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Has this patient ever had intra-abdominal surgery, a small or large bowel resection, or a
      small bowel obstruction? Answer with only Yes or No.
    answers: &answers
      "met": ["Yes"]
      "not met": ["No"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Decide whether the patient's history includes any of these: surgery inside the abdomen,
      resection of the small or large intestine, or obstruction of the small bowel. Reply Yes or No
      and nothing else.
    answers: *answers
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      In one word, Yes or No: did the patient at any time have a small bowel obstruction, an
      operation inside the abdomen, or a resection of small or large bowel?
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine whether the patient has at any time undergone an intra-abdominal operation or a
      resection of the small or large intestine, or has experienced obstruction of the small
      intestine. Respond solely with Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The criterion under review is satisfied by a history of at least one of the following:
      intra-abdominal surgery; small or large intestinal resection; small bowel obstruction. State
      whether this patient satisfies it, confining your response to Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Does obstruction of the small bowel, resection of the small or large bowel, or intra-abdominal
      surgery feature in this individual's history? The answer is to be given as Yes or No, without
      elaboration.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Hx of intra-abd surgery, small/large bowel resection or SBO? Yes/No only.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Pt ever had any of: SBO, intra-abdominal op, resection of small or large bowel? Just Yes or
      No.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, one word - h/o small or large bowel resection, intra-abd surg, or small bowel obstr
      (any one)?
    answers: *answers
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you check if this patient has ever had surgery inside the abdomen, had small or large
      bowel resected, or had a small bowel obstruction? Any one of them counts. Just tell me Yes or
      No.
    answers: *answers
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I need a simple Yes or No, nothing more. Have they had a small bowel obstruction at any point,
      or an intra-abdominal operation, or a resection of their small or large intestine?
    answers: *answers
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      I'm looking for any of three things in this patient's history: intra-abdominal surgery, a
      small or large bowel resection, or a blocked small bowel. Is at least one there? One word will
      do, Yes or No.
    answers: *answers
    factors: {style: conversational}
