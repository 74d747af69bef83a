"""How good translations, alignments and warnings are."""
