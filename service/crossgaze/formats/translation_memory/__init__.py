"""Files of texts with their translations: TMX, XLIFF, gettext catalogs and tables."""
