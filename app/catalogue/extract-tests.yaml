description: >-
  Extracts the medical tests mentioned in a note, after Ceballos-Arroyo et al. (arXiv 2407.09429).
  Suits i2b2/VA 2010: a case's text is a clinical note, and its label is the list of concepts of the
  type `test` only, untyped. The variants are model-written and not clinically validated.
task:
  name: extract-tests
  type: extraction
  labels: [test]
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every medical test mentioned in the note, exactly as it is written, one per line. Leave
      out the results. If there are none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Which medical tests does this note mention? Copy each test, without its result, word for word
      onto its own line, or answer "None".
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Go through the text and write down all the medical tests it mentions, but not their results.
      Keep its wording and start a new line for each. If it mentions none, reply "None".
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Extract all mentions of medical tests from the preceding record, omitting their results.
      Present each verbatim on a separate line, or respond "None" if there is no such mention.
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      The medical tests to which this document refers are to be listed in full, one per line, in the
      original wording and exclusive of results. In their absence, state "None".
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Which medical tests are mentioned in the record above? Enumerate all of them, unaltered and
      one to a line; results are not to be included. Should there be none, indicate "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All medical tests mentioned: verbatim, no results, 1 per line. If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Medical test mentions in note? List all w/o results, exact wording, new line each; "None" if
      nil.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      1 medical test/line, as written, every one mentioned, omit results. No mentions = "None".
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Can you jot down every medical test this note mentions? Skip the results, keep the wording as
      it is, and use one line for each. Just say "None" if there aren't any.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I don't need the results, only all the medical tests that come up here. Copy them straight
      from the note, each on a new line, or tell me "None".
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What medical tests do you see mentioned? Give me all of them without their results, a line
      each, in the note's own words. If you can't see any, put "None".
    factors: {style: conversational}
