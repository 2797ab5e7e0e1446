"""Running the shards of a corpus on a Dask cluster. Workers read the files themselves, and send back only results."""
