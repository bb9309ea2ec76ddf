"""The clean-up queue's pages."""
