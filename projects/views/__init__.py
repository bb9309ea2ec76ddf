"""Each view checks access, validates, calls one service and responds."""
