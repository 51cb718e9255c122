"""From weights and a snapshot to probabilities."""
