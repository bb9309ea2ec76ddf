"""The parts of a memory file that every runtime shares: links, code fences, entries and sections."""
