"""Working through findings in groups: filters, a group's page, and bulk actions."""
