"""The Models tab: choosing and keeping models, and testing how good they are."""
