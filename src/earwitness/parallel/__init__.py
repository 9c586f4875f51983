"""Where work runs, and datasets that are mapped and added."""
