"""What a forecast model is: its settings, network, weights and the ways to run it."""
