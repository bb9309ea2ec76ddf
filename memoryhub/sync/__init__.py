"""What a machine and the hub exchange, and the machine's side of that exchange."""
