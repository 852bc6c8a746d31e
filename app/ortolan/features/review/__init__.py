"""The queue of the sounds that are likeliest to be wrong."""
