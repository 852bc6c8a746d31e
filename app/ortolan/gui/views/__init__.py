"""Pictures of sound and syllables that any tab can use. They know nothing of projects."""
