"""Read translation memories from files: TMX, XLIFF, gettext catalogs, CSV and TSV."""
