"""Runners decide where and when trials are evaluated; see docs/architecture.md."""
