description: >-
  Answers a biomedical yes-or-no question from passages of the literature, after Labrak et al.
  (arXiv 2307.12114). Suits the yes/no questions of BioASQ task B: a case's text is the question's
  snippets, and its field `question` is the question. The variants are model-written and not
  clinically validated.
task:
  name: bioasq
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: |-
      Question: {question}
      Use the text above to answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Going by this text, answer the following in one word, Yes or No. {question}
    factors: {style: plain}
  - id: formal-1
    instruction: |-
      On the basis of the preceding passages, answer the question below. Respond solely with Yes or No.
      {question}
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The following question is posed: "{question}" The answer is to be drawn from the material
      above and stated as Yes or No, without elaboration.
    factors: {style: formal}
  - id: shorthand-1
    instruction: |-
      Q: {question}
      Per text, Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Ans from text above, just Yes or No - {question}
    factors: {style: shorthand}
