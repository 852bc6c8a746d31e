"""The Review tab: the queue of doubts, and the audit."""
