"""What every other folder stands on: errors, files and stored objects."""
