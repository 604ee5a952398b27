description: >-
  Extracts the names of a patient's past, current and planned medications from a note, after
  Ceballos-Arroyo et al. (arXiv 2407.09429). Suits the i2b2 2009 medication challenge: a case's text
  is a discharge summary, and its label is the list of medication names, untyped. The variants are
  model-written and not clinically validated.
task:
  name: extract-medications
  type: extraction
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List all of the patient's medications in the note, whether past, current or planned. Give only
      the names, exactly as written, one per line. If there are none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      What are all the past, current and planned medications that the note gives for this patient?
      Copy just the name of each, word for word, onto its own line, or answer "None".
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Find every past, current or planned medication of this patient. Write each name alone on a new
      line, spelled as in the note. Write "None" if you find none.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Identify every medication of this patient, prior, present or intended, in the preceding
      record. Reproduce the name alone, verbatim, on a separate line for each; where there is none,
      respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      A complete list of the patient's previous, current and planned medications is required. Each
      line shall hold one name, in the wording of the record, without further detail. In their
      absence, state "None".
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      Which former, current and planned medications are recorded for this patient? Enumerate all of
      them by name only, one to a line, as documented verbatim, or indicate "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All pt meds (past/current/planned): names only, verbatim, 1 per line. If none: "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Pt's meds, prior + active + planned? List all, just name as written, new line each; "None" if
      nil.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      1 med name/line, exact wording, no other details. Incl. all pt's previous, current, planned
      meds. No meds = "None".
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you pull out all this patient's medications, whether they're past, current or planned? I
      just need the names as they're written, one per line. Say "None" if there aren't any.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm after every one of their medications, old ones, current ones and planned ones. Copy only
      the names straight from the note, each on a new line, or tell me "None".
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What medications come up for this patient, earlier, now or planned? Give me all of them, a
      line each, just the name in the note's own words. If there aren't any, "None" is fine.
    factors: {style: conversational}
