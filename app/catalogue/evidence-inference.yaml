description: >-
  Decides whether a trial reports that an intervention significantly increased an outcome,
  significantly decreased it or did neither, against a comparator, after Labrak et al. (arXiv
  2307.12114). Suits Evidence Inference: a case's text is the trial report or its evidence passage,
  and its field `question` names all three, as in "Outcome: pain. Intervention: ibuprofen.
  Comparator: placebo." The variants are model-written and not clinically validated.
task:
  name: evidence-inference
  type: classification
  labels: ["significantly increased", "significantly decreased", "no significant difference"]
  metric: macro_f1
variants:
  - id: plain-1
    instruction: |-
      {question}
      According to the text, was the outcome significantly higher with the intervention than with the comparator, significantly lower, or not significantly different? Answer with only Higher, Lower or Neither.
    answers: &answers
      "significantly increased": ["Higher"]
      "significantly decreased": ["Lower"]
      "no significant difference": ["Neither"]
    factors: {style: plain}
  - id: plain-2
    instruction: |-
      Find what the text reports for this comparison: {question}
      Reply Higher if the intervention significantly increased the outcome against the comparator, Lower if it significantly decreased it, or Neither if there was no significant difference. Use one word.
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: |-
      Comparison under review: {question}
      Determine the reported effect of the intervention on the outcome, relative to the comparator. Respond solely with Higher (significant increase), Lower (significant decrease) or Neither (no significant difference).
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: |-
      {question}
      Relative to the comparator, the report finds the outcome under the intervention to be significantly greater (Higher), significantly less (Lower) or not significantly different (Neither). State which applies, giving the label alone.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: |-
      {question}
      Outcome w/ intervention vs comparator, per text: sig. increase = Higher, sig. decrease = Lower, no sig. diff = Neither. One word.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: |-
      Re: {question}
      Reported outcome, intervention vs comparator - Higher (sig. up) / Lower (sig. down) / Neither (no sig. difference)? Label only.
    answers: *answers
    factors: {style: shorthand}
