"""Draw a pair of nodes as an image: two layouts behind one renderer."""
