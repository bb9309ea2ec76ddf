"""The table that a project's page leads with: its files against its agents."""
