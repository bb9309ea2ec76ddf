"""What several processes need in order to share one database, and keep it small."""
