"""The classifiers and features that Nicholson 2016 compares."""
