"""Two people's labels of the same audio: how well they agree, and where they differ."""
