"""Real servers and stand-ins on loopback, shared by all tests."""
