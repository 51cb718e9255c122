"""The bundled configs, which `--config NAME` finds by name."""
