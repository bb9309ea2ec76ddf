"""What an app is given, frozen for review. The format is in docs/gating.md."""
