"""The rules that belong to Digitorn, on either of its runtimes."""
