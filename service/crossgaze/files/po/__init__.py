"""gettext catalogs and templates."""
