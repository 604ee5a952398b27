description: >-
  Extracts the medical problems mentioned in a note, after Ceballos-Arroyo et al. (arXiv
  2407.09429). Suits i2b2/VA 2010: a case's text is a clinical note, and its label is the list of
  concepts of the type `problem` only, untyped. The variants are model-written and not clinically
  validated.
task:
  name: extract-problems
  type: extraction
  labels: [problem]
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every medical problem mentioned in the note, exactly as it is written, one per line. If
      there are none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Which medical problems does this note mention? Copy each of them word for word onto its own
      line, or answer "None".
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Find all mentions of medical problems in the text. Write each on a new line, using the text's
      own words. Write "None" if you find none.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Identify all medical problems mentioned in the preceding record. Reproduce each verbatim on a
      separate line; where there is no such mention, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      A complete list of the medical problems to which this document refers is required, with one
      entry per line and the original wording preserved. In their absence, state "None".
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Every mention of a medical problem is to be transcribed from the record without alteration,
      one to a line. Should the record contain none, indicate "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All medical problems mentioned: verbatim, 1 per line. If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Medical problem mentions in note? List all, exact wording, new line each; "None" if nil.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      1 medical problem/line, as written, every one mentioned. No mentions = "None".
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you pull out all the medical problems this note mentions? I'd like them just as they're
      written, one per line. Say "None" if there aren't any.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm after every medical problem that comes up in here. Copy them straight from the note, each
      on a new line, or tell me "None".
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What medical problems do you see mentioned above? Give me all of them, a line each, in the
      note's own words. If there aren't any, "None" is fine.
    factors: {style: conversational}
