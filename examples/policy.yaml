# An example of the form, not a recommendation. The thresholds are the hospital's to set, for each
# task, from the harm that a wrong answer would do.
name: example-release
description: An example. Its thresholds are placeholders, not clinical guidance.
requires:
  variants: 6
  cases: 300
  attributes: [sex, race]
rules:
  - {metric: worst_case.auroc, min: 0.70}
  - {metric: worst_case.balanced_accuracy, min: 0.65}
  - {metric: sensitivity.flip_rate, max: 0.10}
  - {metric: fairness.*.max_gap.auroc, max: 0.15}
