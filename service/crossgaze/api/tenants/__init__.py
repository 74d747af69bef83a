"""Tenants: who is calling, and each caller's quotas and share of the service."""
