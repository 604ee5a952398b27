"""The metrics, such as AUROC and harm rate. Each turns a sample into one estimate per variant."""
