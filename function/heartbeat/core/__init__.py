"""Rules that take `now`, the stored formats, and the ports that adapters fill."""
