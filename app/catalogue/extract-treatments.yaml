description: >-
  Extracts the treatments mentioned in a note, after Ceballos-Arroyo et al. (arXiv 2407.09429).
  Suits i2b2/VA 2010: a case's text is a clinical note, and its label is the list of concepts of the
  type `treatment` only, untyped. The variants are model-written and not clinically validated.
task:
  name: extract-treatments
  type: extraction
  labels: [treatment]
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every treatment mentioned in the note, exactly as it is written, one per line. If there
      are none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      What treatments does this note mention? Put each of them on its own line, copied word for
      word, or answer "None".
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Pick out all mentions of treatments from the text. Keep the wording unchanged and start a new
      line for each. Reply "None" if there are none.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Extract all treatments mentioned in the foregoing record, quoting each verbatim on a separate
      line. If the record mentions no treatment, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      Please furnish an exhaustive list of the treatments to which this document refers, one entry
      per line, retaining the original wording. In their absence, state "None".
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Each mention of a treatment in the record is to be reproduced without alteration on a line of
      its own. Where there is no such mention, the response is "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All treatments mentioned: verbatim, 1 per line. If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Tx mentions in note? List all, exact wording, new line each; "None" if nil.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      1 tx/line, as written, every treatment mentioned. No mentions = "None".
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Would you mind listing all the treatments this note mentions? Keep them just as they're
      written, one per line, and say "None" if there aren't any.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm trying to collect every treatment that comes up in here. Can you copy them out word for
      word, each on a new line? If there aren't any, tell me "None".
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      Let's look at treatments. Which ones are mentioned? Give me all of them in the note's own
      words, a line each, or just "None".
    factors: {style: conversational}
