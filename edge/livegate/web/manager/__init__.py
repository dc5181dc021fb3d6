"""The manager's page: people, entries and signing in (docs/members.md)."""
