"""The systems that measure best."""
