description: >-
  Decides whether a sentence entails a science statement, after Labrak et al. (arXiv 2307.12114).
  Suits SciTail (Allen Institute for AI): a case's text is the premise, its field `hypothesis` is
  the statement, and its label is `entails` or `neutral`. The variants are model-written and not
  clinically validated.
task:
  name: scitail
  type: classification
  labels: ["neutral", "entails"]
  positive_label: "entails"
  metric: auroc
variants:
  - id: plain-1
    instruction: |-
      Statement: {hypothesis}
      Does this statement follow from the text above? Answer with only Yes or No.
    answers: &answers
      "entails": ["Yes"]
      "neutral": ["No"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Take the text above as fact. Can you conclude the following from it? "{hypothesis}" Reply Yes
      or No and nothing else.
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: |-
      Hypothesis: {hypothesis}
      Determine whether the preceding premise entails this hypothesis. Respond solely with Yes or No.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      May the assertion "{hypothesis}" be inferred from the passage above? The answer is to be given
      as Yes or No, without elaboration.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: |-
      Stmt: {hypothesis}
      Follows from text? Yes/No only.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Yes/No, one word: text above entails "{hypothesis}"?
    answers: *answers
    factors: {style: shorthand}
