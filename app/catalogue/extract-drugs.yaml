description: >-
  Extracts the names of the drugs mentioned in a note, after Ceballos-Arroyo et al. (arXiv
  2407.09429). Suits n2c2 2018 adverse drug events: a case's text is a discharge summary, and its
  label is the list of mentions of the type `Drug` only, untyped. The variants are model-written and
  not clinically validated.
task:
  name: extract-drugs
  type: extraction
  labels: [Drug]
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every drug mentioned in the note. Give only the names, exactly as written, one per line.
      If there are none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Which drugs does this note mention? Copy just the name of each, word for word, onto its own
      line, or answer "None".
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Find all mentions of drugs in the text. Write each name alone on a new line, spelled as in the
      text. Reply "None" if you find none.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Extract all drugs mentioned in the preceding record, reproducing the name alone, verbatim, on
      a separate line for each. If no drug is mentioned, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      An exhaustive list of the drugs to which this document refers is required. Each line shall
      hold one name in its original wording, without further detail. In their absence, state "None".
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Every drug mentioned in the record is to be transcribed, by name only and without alteration,
      one to a line. Should the record mention none, indicate "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All drugs mentioned: names only, verbatim, 1 per line. If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Drug mentions in note? List all, just name as written, new line each; "None" if nil.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      1 drug name/line, exact wording, no other details, every one mentioned. No mentions = "None".
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Can you jot down all the drugs this note mentions? I just need the names as they're written,
      one per line. Say "None" if there aren't any.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'd like to see every drug that comes up in here. Copy only the names straight from the note,
      each on a new line, or tell me "None".
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What drugs do you see mentioned above? Give me all of them, a line each, just the name the way
      the note has it. If there aren't any, put "None".
    factors: {style: conversational}
