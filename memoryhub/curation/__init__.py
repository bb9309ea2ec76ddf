"""Changes to memory, each worked out as a plan that can be shown before it is applied."""
