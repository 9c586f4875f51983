"""An extractor and a back end, what they make of a recording, and their file."""
