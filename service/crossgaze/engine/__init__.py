"""Token ids in, hypotheses and attention out. Nothing here knows about text."""

import os

# ONNX Runtime reads this once, when it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
