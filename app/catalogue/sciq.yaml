description: >-
  Answers a school science question, after Labrak et al. (arXiv 2307.12114). Suits SciQ (Allen
  Institute for AI): a case's text is the question, after its supporting passage if wanted, its
  choices are the correct answer and the three distractors under shuffled letters, and its label is
  the correct key. The variants are model-written and not clinically validated.
task:
  name: sciq
  type: multiple_choice
  metric: accuracy
variants:
  - id: plain-1
    instruction: >-
      Which option correctly answers this science question? Reply with only its letter.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Pick the right answer to the science question above. Write the letter of that option and
      nothing else.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine which of the listed options is the correct answer to the preceding science question.
      Respond solely with its letter.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The correct alternative for this science question is to be identified by its letter alone,
      without explanation.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Science Q - correct option? Letter only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Just the letter of right ans to science MCQ above.
    factors: {style: shorthand}
