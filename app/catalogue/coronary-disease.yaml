description: >-
  Decides whether a patient has coronary artery disease, after Ceballos-Arroyo et al. (arXiv
  2407.09429). Suits the i2b2 2008 obesity challenge: a case's text is a discharge summary, and its
  label is the intuitive judgment for CAD, Y or N (leave out the questionable ones). The variants
  are model-written and not clinically validated.
task:
  name: coronary-disease
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does this patient have coronary artery disease? Answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Use the note to decide whether the patient has coronary artery disease. Give Yes or No as your
      whole reply.
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Answer Yes or No and nothing more: is coronary artery disease one of the patient's conditions?
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Establish from the foregoing record whether coronary artery disease is present in this
      patient. Limit the response to Yes or No.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Is the individual described above affected by coronary artery disease? A single word, Yes or
      No, is required.
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      With respect to coronary artery disease, indicate whether the patient has this condition.
      Respond exclusively with Yes or No.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt has CAD? Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Coronary artery dz - present in this pt? Just Yes or No.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      Yes/No, nothing else: pt w/ CAD?
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      From what you've read, do you think this patient has coronary artery disease? Just give me a
      Yes or No.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      Help me out with a one-word Yes or No. Have they got coronary artery disease?
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      I'd like to know if coronary artery disease is something this patient has. No need to explain,
      only Yes or No.
    factors: {style: conversational}
