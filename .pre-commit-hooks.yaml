- id: memoryhub-audit
  name: Audit what agents load
  description: Checks memory and instruction files for secrets, hidden text and settings that leak.
  entry: memoryhub audit .
  language: python
  # A pin or a link can make any file part of a prompt, and stores lie outside the repository.
  always_run: true
  pass_filenames: false
