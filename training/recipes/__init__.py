"""How each bundled model and table is built."""
