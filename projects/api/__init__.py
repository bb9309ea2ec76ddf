"""The HTTP API under /api/v1/. Each subject is a module with a `router`, which `urls` mounts."""
