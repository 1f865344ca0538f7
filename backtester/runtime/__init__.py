"""Running things: users' code, workers, seeded fits and the cache. Nothing here knows of finance."""
