"""Every way in which the site changes a project's files."""
