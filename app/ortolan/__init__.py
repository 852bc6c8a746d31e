"""Label three birdsongs, and check the proposals for all the rest."""
