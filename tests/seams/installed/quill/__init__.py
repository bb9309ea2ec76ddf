"""Quill, a made-up runtime. All that MemoryHub knows of it is in this package.

It loads QUILL.md, then the first five lines of NOTES.md in `~/.quill/books/<slug>/`. A slug turns every
sign of a path into a dash, so two folders can share a store. A file `origin` there names the workspace.
`"notes": false` in `~/.quill/settings.json` turns the store off.
"""
