"""What surrounds the tabs: the main window, its menus, the welcome screen and the status bar."""
