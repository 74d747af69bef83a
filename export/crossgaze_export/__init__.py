"""Exportable readers, graph builders and the bundle format. Internal."""
