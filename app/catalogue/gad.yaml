description: >-
  Decides whether a sentence reports an association between a gene and a disease, after Labrak et
  al. (arXiv 2307.12114). Suits the GAD corpus (Genetic Association Database): a case's text is a
  sentence with the gene masked as @GENE$ and the disease as @DISEASE$, and its label is 1 or 0
  (derived semi-automatically, and noisy). The variants are model-written and not clinically
  validated.
task:
  name: gad
  type: classification
  labels: ["No", "Yes"]
  positive_label: "Yes"
  metric: auroc
variants:
  - id: plain-1
    instruction: >-
      Does the sentence report an association between the gene @GENE$ and the disease @DISEASE$?
      Answer with only Yes or No.
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      @GENE$ stands for a gene and @DISEASE$ for a disease. Decide whether the sentence says that
      they are associated. Reply Yes or No and nothing else.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Determine whether the preceding sentence asserts that the gene denoted @GENE$ is associated
      with the disease denoted @DISEASE$. Respond solely with Yes or No.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Is an association of the disease @DISEASE$ with the gene @GENE$ reported in this sentence? The
      answer is to be given as Yes or No, without elaboration.
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Gene @GENE$ assoc. w/ disease @DISEASE$, per sentence? Yes/No only.
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Yes/No, one word: gene-disease association (@GENE$, @DISEASE$) reported above?
    factors: {style: shorthand}
