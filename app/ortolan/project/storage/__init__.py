"""The project file: its tables, its lock, its backups and its migrations."""
