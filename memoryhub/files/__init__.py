"""Reading and writing files: sources, confinement, merging and the safe write."""
