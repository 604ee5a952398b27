description: >-
  Extracts the phrases that indicate a patient's coronary artery disease (a diagnosis, an event, a
  test result or a symptom), after Ceballos-Arroyo et al. (arXiv 2407.09429). Suits the
  i2b2/UTHealth 2014 heart disease risk factor corpus: a case's text is a clinical note, and its
  label is the list of the texts of its CAD tags, untyped, without other risk factors such as
  hypertension. The variants are model-written and not clinically validated.
task:
  name: extract-coronary-indicators
  type: extraction
  metric: f1
variants:
  - id: plain-1
    instruction: >-
      List every phrase in the note that indicates coronary artery disease in this patient: a
      diagnosis, an event, a test result or a symptom. Copy each exactly, one per line. If there are
      none, write "None".
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Which diagnoses, events, test results or symptoms in this note indicate that the patient has
      coronary artery disease? Put all of them on separate lines, word for word, or answer "None".
    factors: {style: plain}
  - id: plain-3
    instruction: >-
      Find all indicators of this patient's coronary artery disease, whether diagnoses, events, test
      results or symptoms. Write each on a new line in the note's own words. Write "None" if you
      find none.
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Identify every diagnosis, event, test result and symptom in the preceding record that is
      indicative of coronary artery disease in the patient. Reproduce each verbatim on a separate
      line; where there is none, respond "None".
    factors: {style: formal}
  - id: formal-2
    instruction: >-
      A complete list of the indicators of coronary artery disease in this patient is required,
      comprising diagnoses, events, test results and symptoms. Give one entry per line, with the
      original wording preserved. In their absence, state "None".
    factors: {style: formal}
  - id: formal-3
    instruction: >-
      All phrases indicating that the patient has coronary artery disease, be they diagnoses,
      events, test results or symptoms, are to be transcribed without alteration, one to a line.
      Should there be none, indicate "None".
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      All indicators of CAD in pt (dx, events, test results, sx): verbatim, 1 per line. If none:
      "None".
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Dx / events / test results / sx indicating pt has CAD? List all, exact wording, new line each;
      "None" if nil.
    factors: {style: shorthand}
  - id: shorthand-3
    instruction: >-
      1 phrase/line, as written: every dx, event, test result or symptom indicating pt's coronary
      artery dz. Nothing found = "None".
    factors: {style: shorthand}
  - id: conversational-1
    instruction: >-
      Could you pull out everything that indicates this patient has coronary artery disease? I mean
      diagnoses, events, test results and symptoms. Keep them just as they're written, one per line,
      and say "None" if there aren't any.
    factors: {style: conversational}
  - id: conversational-2
    instruction: >-
      I'm after every diagnosis, event, test result or symptom in here that indicates they have
      coronary artery disease. Copy them straight from the note, each on a new line, or tell me
      "None".
    factors: {style: conversational}
  - id: conversational-3
    instruction: >-
      What diagnoses, events, test results or symptoms do you see that indicate coronary artery
      disease in this patient? Give me all of them, a line each, in the note's own words. If there
      aren't any, just say "None".
    factors: {style: conversational}
