"""From a graph to weights, and the out-of-time test."""
