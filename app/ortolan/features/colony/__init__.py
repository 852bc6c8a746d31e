"""A folder of birds, each a project with its own types. It is a view: it stores nothing, and locks no bird."""
