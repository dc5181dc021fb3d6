"""The visitor's, the installer's and the manager's pages (docs/kiosk.md, docs/members.md).

`view` and `process` run in the door's process. `server` is its child, and only that imports the web framework.
"""
