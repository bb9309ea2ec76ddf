"""The pages of shared lessons."""
