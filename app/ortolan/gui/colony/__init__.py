"""The list of a colony's birds, which the window shows in place of a project."""
