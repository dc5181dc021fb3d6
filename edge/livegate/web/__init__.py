"""The web page at the door: prompts for the visitor, and a view for the installer (docs/kiosk.md)."""
