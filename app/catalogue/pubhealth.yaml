description: >-
  Rates a public health claim as true, false, a mixture or unproven in the light of an article,
  after Labrak et al. (arXiv 2307.12114). Suits PUBHEALTH: a case's text is the article about the
  claim, and its field `hypothesis` is the claim. The variants are model-written and not clinically
  validated.
task:
  name: pubhealth
  type: classification
  labels: ["true", "false", "mixture", "unproven"]
  metric: macro_f1
variants:
  - id: plain-1
    instruction: |-
      Claim: {hypothesis}
      Going by the text above, is the claim true, false, partly true and partly false, or not proven either way? Answer with only True, False, Mixture or Unproven.
    answers: &answers
      "true": ["True"]
      "false": ["False"]
      "mixture": ["Mixture"]
      "unproven": ["Unproven"]
    factors: {style: plain}
  - id: plain-2
    instruction: |-
      Use the text to check this claim: "{hypothesis}"
      Reply True if it is right, False if it is wrong, Mixture if it is partly right and partly wrong, or Unproven if there is too little evidence to say. Use one word.
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: |-
      Claim under review: {hypothesis}
      Assess its veracity in the light of the preceding text. Respond solely with True (accurate), False (inaccurate), Mixture (accurate in part and inaccurate in part) or Unproven (insufficient evidence).
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      A verdict on the assertion "{hypothesis}" is required, on the basis of the material above.
      State, without elaboration, True if it is correct, False if incorrect, Mixture if it combines
      correct and incorrect elements, or Unproven if the evidence does not decide it.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: |-
      Claim: {hypothesis}
      Per text: correct = True, incorrect = False, part each = Mixture, not enough evidence = Unproven. One word.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Fact-check "{hypothesis}" vs text above - True / False / Mixture (part true, part false) /
      Unproven (insufficient evidence)? Label only.
    answers: *answers
    factors: {style: shorthand}
