"""A serverless watcher for people who run a personal AI agent."""
