"""What the checklist's model may call, apart from the actions that belong to one run."""
