"""Debug information, as GDB and the other tools read it."""
