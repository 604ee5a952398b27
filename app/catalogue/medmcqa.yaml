description: >-
  Answers a medical entrance examination question, after Labrak et al. (arXiv 2307.12114). Suits
  MedMCQA: a case's text is the question, its choices are the options under the keys A to D, and its
  label is the correct key. The variants are model-written and not clinically validated.
task:
  name: medmcqa
  type: multiple_choice
  metric: accuracy
variants:
  - id: plain-1
    instruction: >-
      Which option is the correct answer to the question? Reply with only its letter.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Choose the right answer from the options above. Write its letter and nothing else.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Select the option that correctly answers the preceding question. The response must consist
      solely of the corresponding letter.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Indicate, by its letter alone and without explanation, which of the listed alternatives is
      correct.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Correct option? Letter only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      MCQ - pick right ans, give just the letter.
    factors: {style: shorthand}
