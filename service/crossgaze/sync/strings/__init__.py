"""Sync resource files, such as JSON, PO or Android XML, key by key."""
