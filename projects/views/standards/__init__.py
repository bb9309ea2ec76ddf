"""The pages of the team's standards."""
