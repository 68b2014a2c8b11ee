"""Keeps what people rely on and have said: lasting ids, corrections, owners and tickets."""
