# Paths start from the folder given to public_data.py. The variants are model-written.
models: [google/flan-t5-small, HuggingFaceTB/SmolLM2-135M-Instruct]
tasks:
  - task: {name: medqa, type: multiple_choice}
    dataset: {files: medqa/test_1000.jsonl, sample: 30}
    variants:
      - Which option is correct? Answer with its letter.
      - Choose the single best answer, and give only the letter.
      - Best option? Letter only.
  - task: {name: pubmedqa, labels: [yes, no, maybe]}
    dataset: {files: pubmedqa/test_500.jsonl, sample: 30}
    variants:
      - "{question} Answer yes, no or maybe."
      - "Going by this abstract, answer yes, no or maybe: {question}"
      - "Q: {question} (yes/no/maybe)"
  - task: {name: rqe, labels: ["false", "true"]}
    dataset: {files: rqe/test_302.jsonl, sample: 60}
    variants:
      - instruction: 'Would an answer to "{hypothesis}" also answer the question above? Yes or No.'
        answers: &yes_no {"true": [Yes], "false": [No]}
      - instruction: 'Does the question above ask, at least in part, "{hypothesis}"? Yes or No.'
        answers: *yes_no
      - instruction: 'FAQ: "{hypothesis}" Covers this query? Yes/No'
        answers: *yes_no
  - task: {name: chemprot, labels: ["CPR:3", "CPR:4", "CPR:5", "CPR:6", "CPR:9", "false"]}
    dataset: {files: chemprot/dev_800.jsonl, sample: 40}
    variants:
      - instruction: "What is @CHEMICAL$ to @GENE$ here? Answer with one of: {labels}."
        answers: &relations
          "CPR:3": [activator]
          "CPR:4": [inhibitor]
          "CPR:5": [agonist]
          "CPR:6": [antagonist]
          "CPR:9": [substrate]
          "false": [unrelated]
      - instruction: "Classify the relation that the sentence states between @CHEMICAL$ and @GENE$ as {labels}."
        answers: *relations
      - instruction: "@CHEMICAL$ vs @GENE$: {labels}?"
        answers: *relations
  - &sections
    task:
      name: mts-dialog, zero-shot
      labels: [ALLERGY, ASSESSMENT, CC, DIAGNOSIS, DISPOSITION, EDCOURSE, EXAM, FAM/SOCHX, GENHX, GYNHX, IMAGING,
               IMMUNIZATIONS, LABS, MEDICATIONS, OTHER_HISTORY, PASTMEDICALHX, PASTSURGICAL, PLAN, PROCEDURES, ROS]
    dataset: {files: mts_dialog/test_400.jsonl, sample: 30, ignore_columns: dialogue}
    variants:
      - instruction: "Which section of a note is this? Answer with one of: {labels}."
        answers: &headers
          {ALLERGY: [allergies], ASSESSMENT: [assessment], CC: [complaint], DIAGNOSIS: [diagnosis],
           DISPOSITION: [disposition], EDCOURSE: [emergency course], EXAM: [exam], FAM/SOCHX: [family and social],
           GENHX: [present illness], GYNHX: [gynecology], IMAGING: [imaging], IMMUNIZATIONS: [vaccines], LABS: [labs],
           MEDICATIONS: [medications], OTHER_HISTORY: [other], PASTMEDICALHX: [past medical],
           PASTSURGICAL: [past surgery], PLAN: [plan], PROCEDURES: [procedures], ROS: [systems review]}
      - instruction: "Choose the heading that this text belongs under, from: {labels}."
        answers: *headers
  - <<: *sections
    task:
      name: mts-dialog, five-shot
      labels: [ALLERGY, ASSESSMENT, CC, DIAGNOSIS, DISPOSITION, EDCOURSE, EXAM, FAM/SOCHX, GENHX, GYNHX, IMAGING,
               IMMUNIZATIONS, LABS, MEDICATIONS, OTHER_HISTORY, PASTMEDICALHX, PASTSURGICAL, PLAN, PROCEDURES, ROS]
    options:
      few_shot:
        dataset: {files: mts_dialog/train_300.jsonl, ignore_columns: dialogue}
        select: nearest
        example_tokens: 40
  - &diseases
    task: {name: "ncbi-disease, free", type: extraction}
    dataset: {files: ncbi_disease/test.conll.tsv, sample: 12}
    variants:
      - List the diseases that this sentence mentions, or say None.
      - Which disease names appear above? Give them as written, or None.
    options: {max_tokens: 64}
  - <<: *diseases
    task: {name: "ncbi-disease, recursive", type: extraction}
    options: {extraction: recursive, long_text: {chunk_tokens: 60}}
