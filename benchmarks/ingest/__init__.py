"""What the readers recover, and what an import costs."""
