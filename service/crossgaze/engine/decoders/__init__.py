"""Decoders hold a batch's state on the device, and run the model one step at a time."""
