"""Measures, tables and reports of a project's song."""
