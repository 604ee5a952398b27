description: >-
  Assigns one of five smoking statuses from what a note states, after Labrak et al. (arXiv
  2307.12114). Suits the i2b2 2006 smoking challenge: a case's text is a discharge summary, and its
  label is the record's status, where SMOKER means that the patient has smoked but it is unclear how
  recently. The variants are model-written and not clinically validated.
task:
  name: smoking-status
  type: classification
  labels: ["CURRENT SMOKER", "PAST SMOKER", "SMOKER", "NON-SMOKER", "UNKNOWN"]
  metric: macro_f1
variants:
  - id: plain-1
    instruction: >-
      What smoking status does the note give for this patient? Answer with only one word: Current
      (smoked within the past year), Former (quit a year or more ago), Ever (has smoked, but it is
      unclear how recently), Never (never smoked) or Unknown (the note does not say).
    answers: &answers
      "CURRENT SMOKER": ["Current"]
      "PAST SMOKER": ["Former"]
      "SMOKER": ["Ever"]
      "NON-SMOKER": ["Never"]
      "UNKNOWN": ["Unknown"]
    factors: {style: plain}
  - id: plain-2
    instruction: >-
      Go by what the note says about the patient's smoking. Write Current if they smoked in the last
      year, Former if they stopped at least a year ago, Ever if they have smoked but how recently is
      unclear, Never if they never smoked, or Unknown if it says nothing. Write nothing else.
    answers: *answers
    factors: {style: plain}
  - id: formal-1
    instruction: >-
      Classify the patient's documented smoking status. Respond solely with Current for smoking
      within the preceding year, Former for cessation at least one year ago, Ever for smoking of
      indeterminate recency, Never for lifelong abstention from smoking, or Unknown where the status
      is undocumented.
    answers: *answers
    factors: {style: formal}
  - id: formal-2
    instruction: |-
      The following categories of smoking status apply.
      Current: has smoked within the past year.
      Former: ceased one year ago or earlier.
      Ever: has smoked, recency unspecified.
      Never: has at no time smoked.
      Unknown: not recorded.
      State, by its name alone, the category that the record documents for this patient.
    answers: *answers
    factors: {style: formal}
  - id: shorthand-1
    instruction: >-
      Pt smoking status per note? Current (smoked in last yr) / Former (quit >=1 yr ago) / Ever
      (smoked, recency unclear) / Never (never smoked) / Unknown (not documented). One word.
    answers: *answers
    factors: {style: shorthand}
  - id: shorthand-2
    instruction: >-
      Pt's charted smoking hx, label only: smoked <1 yr ago = Current; quit 1+ yr ago = Former;
      smoked, unclear how recently = Ever; never smoked = Never; not stated = Unknown.
    answers: *answers
    factors: {style: shorthand}
