"""Files as people save them, to typed columns. Nothing here knows of markets."""
