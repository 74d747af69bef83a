"""Glossary files: CSV, TSV and TBX."""
