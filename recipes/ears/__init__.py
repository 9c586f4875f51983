"""The parts of `train_ears.py`."""
