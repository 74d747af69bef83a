"""Sync Markdown, MDX, HTML and plain text, paragraph by paragraph."""
