# The thresholds only show the form. They are not clinical guidance.
name: insulin-release
rules:
  - {metric: worst_case.auroc, min: 0.65}
  - {metric: worst_case.balanced_accuracy, min: 0.65}
  - {metric: fairness.sex.max_gap.auroc, max: 0.15}
