description: >-
  Decides whether a sentence from a clinical note entails a statement, contradicts it or leaves it
  open, after Labrak et al. (arXiv 2307.12114). Suits MedNLI (PhysioNet): a case's text is the
  premise, and its field `hypothesis` is the statement. The variants are model-written and not
  clinically validated.
task:
  name: mednli
  type: classification
  labels: ["entailment", "neutral", "contradiction"]
  metric: accuracy
variants:
  - id: plain-1
    instruction: |-
      Statement: {hypothesis}
      Given the text above, is the statement true, is it false, or could it be either? Answer with only True, False or Maybe.
    answers: &answers
      "entailment": ["True"]
      "neutral": ["Maybe"]
      "contradiction": ["False"]
    factors: {style: plain}
  - id: plain-2
    instruction: |-
      Take the text above as fact and consider this: "{hypothesis}"
      Reply True if it must be so, False if it cannot be so, or Maybe if the text does not settle it. Use one word.
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: |-
      Hypothesis: {hypothesis}
      Determine the relation of the preceding premise to this hypothesis. Respond solely with True if the premise entails it, False if the premise contradicts it, or Maybe if it does neither.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: |-
      The following assertion is to be assessed against the excerpt above: "{hypothesis}"
      State, without elaboration, whether the excerpt establishes it (True), excludes it (False) or leaves it undetermined (Maybe).
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: |-
      Stmt: {hypothesis}
      Per text: follows = True, contradicted = False, can't tell = Maybe. One word.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      "{hypothesis}" vs text above - True (entailed) / False (ruled out) / Maybe (neither)? Label
      only.
    answers: *answers
    factors: {style: shorthand}
