"""What `install.sh` and `install.ps1` run once they have uv and Python.

It runs in a small environment of its own, which has none of nextcut's libraries. So it imports only
the standard library, and holds no file of the installation that it replaces.
"""
