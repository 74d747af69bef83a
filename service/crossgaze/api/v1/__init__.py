"""Crossgaze's own routes."""
