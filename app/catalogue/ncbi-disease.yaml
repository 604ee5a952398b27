description: >-
  Extracts the disease mentions from biomedical text, after Labrak et al. (arXiv 2307.12114). Suits
  the NCBI disease corpus (US National Library of Medicine): a case's text is a sentence or an
  abstract, and its label is the list of disease mentions, untyped. The variants are model-written
  and not clinically validated.
task:
  name: ncbi-disease
  type: extraction
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every disease mentioned in the text, exactly as it is written, one per line. If there are
      none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Which diseases does this text mention? Copy each mention word for word onto its own line, or
      answer "None" if it mentions no disease.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Identify all mentions of diseases in the preceding passage. Reproduce each verbatim on a
      separate line; where the passage contains no such mention, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      A complete list of the disease mentions in this passage is required, with one entry per line
      and the original wording preserved. In their absence, state "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All disease mentions, verbatim, 1 per line. If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Diseases in text? List all, exact wording, new line each; "None" if nil.
    factors: {style: shorthand}
