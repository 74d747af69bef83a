"""The published models that `--languages` chooses from: Firefox's and OPUS-MT's."""
