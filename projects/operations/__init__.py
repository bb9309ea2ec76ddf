"""Work that spans the services: the scanner, syncs, onboarding, erasing, backups and the demo."""
