"""What a team prepares for its runs: datasets, tasks and generated variants."""
