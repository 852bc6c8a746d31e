"""The facade that the window, the command line and `import ortolan` share."""
