"""The bundled models, a directory each."""
