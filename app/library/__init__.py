"""What a team keeps for its runs: datasets and tasks."""
