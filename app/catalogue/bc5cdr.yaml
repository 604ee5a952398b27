description: >-
  Extracts the chemical and disease mentions from biomedical text, each with its type, after Labrak
  et al. (arXiv 2307.12114). Suits the BioCreative V CDR corpus: a case's text is a sentence or an
  abstract, and its label is the list of mentions, typed Chemical or Disease. The variants are
  model-written and not clinically validated.
task:
  name: bc5cdr
  type: extraction
  labels: ["Chemical", "Disease"]
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every chemical and every disease mentioned in the text, exactly as written. Put each on
      its own line as "Chemical: mention" or "Disease: mention". If there are none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Which chemicals and diseases does this text mention? Copy each word for word onto a line of
      the form "type: mention", where the type is Chemical or Disease. Answer "None" if it mentions
      neither.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Identify all mentions of chemicals and of diseases in the preceding passage. Report each
      verbatim on a separate line in the form "type: mention", the type being Chemical or Disease.
      Where there is no such mention, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Two types of entity are to be extracted in full from this passage: Chemical and Disease. Each
      mention shall occupy one line, formatted "type: mention", with its original wording preserved.
      In the absence of both types, state "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All chemical + disease mentions, verbatim, 1 per line: "Chemical: mention" / "Disease:
      mention". If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Chemicals, diseases in text? List all, exact wording, new line each as "type: mention" (type =
      Chemical or Disease); "None" if nil.
    factors: {style: shorthand}
