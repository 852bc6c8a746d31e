"""Writing a project's labels as annotation files."""
