"""Carries out a plan: units flow down to the engine, and their translations flow back."""
